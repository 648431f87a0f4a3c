// Times the whole command: beside ptxas on the given PTX files, as its input grows, and on a small kernel.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { generateModule } from './workloads.js';

type Command = readonly [program: string, ...arguments: string[]];

const TARGETS: readonly string[] = ['opencl', 'vulkan'];
const REPORT_MEMORY: string = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
const TIME_PARSER: string = `
  import { readFileSync } from 'node:fs';
  import { parse } from './packages/parser/dist/index.js';
  const source = readFileSync(process.argv[1], 'utf8');
  const start = performance.now();
  parse(source);
  console.log(source.length / 1000 / (performance.now() - start));`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '7' } },
});
const scratch: string = mkdtempSync(join(tmpdir(), 'ptx2spirv-benchmark-'));

function execute([program, ...parameters]: Command): string {
  // Extra certificates add 50 ms to every start of Node, and have nothing to do with us.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const { status, signal, stdout, stderr, error } = spawnSync(program, parameters, { encoding: 'utf8', env });
  if (status !== 0) throw new Error(`${program} failed: ${error?.message ?? signal ?? stderr}`);
  return stdout;
}

/** The median of each measure. They take turns, so that a busy spell slows them all alike. */
function medians(measures: readonly (() => number)[]): number[] {
  const rounds = Array.from({ length: Number(values.runs) }, () => measures.map((measure) => measure()));
  return measures.map((_, index) => rounds.map((round) => round[index]).sort((a, b) => a - b)[rounds.length >> 1]);
}

function milliseconds(commands: readonly Command[]): number[] {
  return medians(
    commands.map((command) => (): number => {
      const start = performance.now();
      execute(command);
      return performance.now() - start;
    }),
  );
}

function compile(file: string, target: string, ...nodeOptions: string[]): Command {
  const output = join(scratch, 'module.spv');
  return [
    process.execPath,
    ...nodeOptions,
    'packages/cli/bin/ptx2spirv.js',
    'compile',
    file,
    '--target',
    target,
    '-o',
    output,
  ];
}

function save(name: string, source: string): string {
  writeFileSync(join(scratch, name), source);
  return join(scratch, name);
}

function row(...cells: string[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}

function table(...headings: string[]): void {
  console.log();
  row(...headings);
  row(...headings.map(() => '---'));
}

function comparePtxas(files: readonly string[]): void {
  table('Module', 'Size', '`ptxas -O0`', ...TARGETS.map((target) => `${target}: time, ratio, memory`));
  for (const file of files) {
    const architecture = /^\.target\s+(\w+)/m.exec(readFileSync(file, 'latin1'))?.[1];
    const ptxas: Command = ['ptxas', '-O0', `-arch=${architecture}`, file, '-o', join(scratch, 'module.cubin')];
    const [baseline, ...ours] = milliseconds([ptxas, ...TARGETS.map((target) => compile(file, target))]);
    const cells = TARGETS.map((target, index) => {
      const megabytes = Number(execute(compile(file, target, '--import', REPORT_MEMORY))) / 1024;
      return `${ours[index].toFixed(0)} ms, ${(ours[index] / baseline).toFixed(2)}, ${megabytes.toFixed(0)} MB`;
    });
    row(file, `${(statSync(file).size / 1e6).toFixed(2)} MB`, `${baseline.toFixed(0)} ms`, ...cells);
  }
}

function measureGrowth(): void {
  table('Ten times the input, as', 'Target', '1 MB', '10 MB', 'Ratio');
  const shapes = {
    'more kernels': [generateModule(40, 90), generateModule(400, 90)],
    'one longer kernel': [generateModule(1, 3300), generateModule(1, 33_000)],
  };
  for (const [shape, sources] of Object.entries(shapes)) {
    const files = sources.map((source, index) => save(`${index}.ptx`, source));
    for (const target of TARGETS) {
      const [short, long] = milliseconds(files.map((file) => compile(file, target)));
      row(shape, target, `${short.toFixed(0)} ms`, `${long.toFixed(0)} ms`, (long / short).toFixed(1));
    }
  }
}

function measureStart(): void {
  const small = 'docs/examples/saxpy/saxpy.ptx';
  const bare: Command = [process.execPath, save('empty.cjs', '')];
  const [baseline, ...ours] = milliseconds([bare, ...TARGETS.map((target) => compile(small, target))]);
  table('Bare Node', ...TARGETS.map((target) => `saxpy for ${target}`));
  row(`${baseline.toFixed(0)} ms`, ...ours.map((time) => `+${(time - baseline).toFixed(0)} ms`));
}

function measureParser(files: readonly string[]): void {
  table('The parser alone, in a new process', 'Speed');
  const repeated = files.map((file) => readFileSync(file, 'utf8')).join('\n');
  for (const [name, file] of [
    ...files.map((path) => [path, path]),
    ['all of them together', save('all.ptx', repeated)],
  ]) {
    const [speed] = medians([
      () => Number(execute([process.execPath, '--input-type=module', '-e', TIME_PARSER, file])),
    ]);
    row(name, `${speed.toFixed(1)} MB/s`);
  }
}

try {
  console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}; medians of ${values.runs} runs`);
  const files = positionals.length > 0 ? positionals : [save('generated.ptx', generateModule(40, 90))];
  comparePtxas(files);
  measureGrowth();
  measureStart();
  measureParser(files);
} finally {
  rmSync(scratch, { recursive: true });
}
