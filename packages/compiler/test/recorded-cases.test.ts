// Cases from each family of instructions, against what an NVIDIA H100 or H200 computed.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readLaunchFile, runLaunchFile } from '@ptx2spirv/runtime';
import { expect } from 'vitest';
import { ALL_DEVICES, deviceTests } from '../../../tools/testing/devices.js';
import { differencesFromRecording } from '../../../tools/testing/recordings.js';

const folder = join(import.meta.dirname, 'fixtures/recorded');
const testOnDevices = deviceTests();

// A driver takes far longer to compile a case than the interpreter does to run it, so only these go to the drivers.
const onDrivers = [
  'async-mbarrier-producer-consumer',
  'atomic-contended-shared',
  'block-barrier-branches',
  'block-exit-lanes',
  'control-irreducible-2',
  'control-recursion',
  'matrix-mma-f16',
  'memory-generic-stored',
  'warp-divergent-masks',
];

for (const name of new Set([...onDrivers, ...readdirSync(folder)])) {
  const devices = onDrivers.includes(name) ? ALL_DEVICES : ['interpreter'];
  testOnDevices(
    name,
    (device) => {
      const { buffers } = runLaunchFile(readLaunchFile(join(folder, name, 'launch.json')), device);
      expect(differencesFromRecording(join(folder, name), buffers)).toEqual([]);
    },
    devices,
  );
}
