// `pnpm examples` runs everything under docs/examples against the built packages, and checks what each prints.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DRIVERS_FOLDER } from '../drivers/prefixes.js';

const EXAMPLES: string = fileURLToPath(new URL('../../docs/examples', import.meta.url));
const COMMAND: string = fileURLToPath(new URL('../../packages/cli/bin/ptx2spirv.js', import.meta.url));
const SAXPY_RESULT: string = 'y[1] = 3.5, y[999] = 2498.5';

/** Vulkan's validation layers write what they find to standard output, where it spoils the expected text. */
function run(command: string, args: readonly string[]): string {
  const env = { ...process.env, VK_INSTANCE_LAYERS: 'VK_LAYER_KHRONOS_validation' };
  return execFileSync(command, args, { cwd: EXAMPLES, env, encoding: 'utf8' }).trim();
}

function expectOutput(title: string, expected: string, command: string, args: readonly string[]): void {
  assert.equal(run(command, args), expected, title);
  console.log(`ok  ${title}`);
}

function runExamples(scratch: string): void {
  const node = process.execPath;
  for (const device of ['interpreter', 'opencl:intel', 'vulkan']) {
    expectOutput(`launch.js on ${device}`, SAXPY_RESULT, node, ['launch.js', device]);
  }
  const accesses = 'saxpy: 4 ld.param, 2 ld.global, 1 st.global';
  expectOutput('count-accesses.js', accesses, node, ['count-accesses.js', 'saxpy/saxpy.ptx']);

  const module = join(scratch, 'saxpy.spv');
  for (const [target, prefix, library] of [
    ['opencl', 'main', 'OpenCL'],
    ['vulkan', 'khronos', 'vulkan'],
  ]) {
    const host = join(scratch, target);
    const paths = [`-I${DRIVERS_FOLDER}/${prefix}/include`, `-L${DRIVERS_FOLDER}/main/lib`];
    run('cc', ['-Wall', '-Werror', `${target}-host.c`, ...paths, `-l${library}`, '-o', host]);
    run(node, [COMMAND, 'compile', 'saxpy/saxpy.ptx', '-o', module, '--target', target]);
    expectOutput(`${target}-host.c`, SAXPY_RESULT, host, [module]);
  }

  run(node, ['build-module.js', module]);
  run('spirv-val', [module]);
  expectOutput('build-module.js', SAXPY_RESULT, join(scratch, 'opencl'), [module]);
}

const scratch: string = mkdtempSync(join(tmpdir(), 'ptx2spirv-examples-'));
try {
  runExamples(scratch);
} finally {
  rmSync(scratch, { recursive: true });
}
