// Tries many more random programs than the tests do, and saves the smallest form of each one that fails.
//
//   pnpm hunt --seed 1 --seeds 200 [--device opencl:intel]

import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { openDevice } from '@ptx2spirv/runtime';
import fc from 'fast-check';
import { expectValidSpirv } from '../drivers.js';
import { checkEachPass, checkOnDevice, PROFILES } from './laws.js';
import { anyProgram, type RandomProgram } from './programs.js';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    seeds: { type: 'string', default: '100' },
    device: { type: 'string' },
    'shrink-seconds': { type: 'string', default: '20' },
  },
});
const device = values.device === undefined ? undefined : openDevice(values.device, { cache: false });
let folder: string | undefined;

for (let seed = Number(values.seed); seed < Number(values.seed) + Number(values.seeds); seed++) {
  const profile = PROFILES[seed % PROFILES.length];
  const check = (program: RandomProgram): void =>
    device ? checkOnDevice(program, device) : expectValidSpirv(checkEachPass(program, profile), profile.target);
  // A driver may take the process down, and then this is the only record of the program.
  process.stderr.write(`seed ${seed}\r`);
  const interruptAfterTimeLimit = 1000 * Number(values['shrink-seconds']);
  const outcome = fc.check(fc.property(anyProgram, check), {
    seed,
    numRuns: 1,
    unbiased: true,
    interruptAfterTimeLimit,
  });
  if (outcome.counterexample === null) continue;
  const [{ ptx, block }] = outcome.counterexample;
  folder ??= mkdtempSync(join(tmpdir(), 'ptx2spirv-hunt-'));
  writeFileSync(join(folder, `${seed}.ptx`), ptx);
  console.log(
    `${join(folder, `${seed}.ptx`)}, in blocks of ${block.join(' x ')}: ${(outcome.errorInstance as Error).message}`,
  );
  process.exitCode = 1;
}
device?.close();
console.log(`tried ${values.seeds} programs`);
