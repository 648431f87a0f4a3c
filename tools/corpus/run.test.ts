import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/scratch.js';

/** A case whose kernel does nothing, so its one byte stays 7. */
function recordedCase(name: string, recorded: number, needs: string[] = []) {
  return {
    [`${name}/module.ptx`]: '.version 8.0\n.target sm_80\n.address_size 64\n.entry main() { ret; }',
    [`${name}/launch.json`]: JSON.stringify({
      ptx: 'module.ptx',
      buffers: { out: { size: 1, fill: 7 } },
      launches: [{ kernel: 'main', grid: [1], block: [1], args: [] }],
    }),
    [`${name}/expect.json`]: JSON.stringify({ needs, checks: [{ label: 'out', buffer: 'out', count: 1, type: 'u8' }] }),
    [`${name}/expected.bin`]: Uint8Array.of(recorded),
  };
}

test('a case that differs from its recording is named and fails the run, unless it is skipped', () => {
  const folder = scratchFolder({ ...recordedCase('right', 7), ...recordedCase('wrong', 8, ['hopper']) });
  const run = (...flags: string[]) =>
    spawnSync(process.execPath, ['--import', 'tsx', 'tools/corpus/run.ts', '--jobs', '1', ...flags, folder], {
      encoding: 'utf8',
    });
  expect(run()).toMatchObject({
    status: 1,
    stdout: `${folder}/wrong: out: 1 of 1 differ, first [0]: 0x7, recorded 0x8\n1 of 2 cases pass on interpreter\n`,
  });
  expect(run('--skip', 'hopper')).toMatchObject({ status: 0, stdout: '1 of 1 cases pass on interpreter\n' });
});
