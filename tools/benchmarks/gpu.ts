// Times kernels on an NVIDIA GPU, through our Vulkan output and as the same PTX under CUDA, by device timestamps.
// Usage: gpu.ts FOLDER [--only REGEX] [--repeat N] [--json FILE], where FOLDER holds recorded cases.

import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Device, openDevice, readLaunchFile, runLaunchFile } from '@ptx2spirv/runtime';
import { differencesFromRecording } from '../testing/recordings.js';

interface Figures {
  readonly kernel: string;
  readonly vulkanMs: number;
  readonly cudaMs: number;
  readonly ratio: number;
}

/** The median time of a case. One whose results are wrong has none, and fails the run. */
function measure(folder: string, device: Device, repeat: number): number {
  const { buffers, timesMs } = runLaunchFile(readLaunchFile(join(folder, 'launch.json')), device, { repeat });
  const [difference] = differencesFromRecording(folder, buffers);
  if (difference === undefined) return timesMs.toSorted((a, b) => a - b)[timesMs.length >> 1];
  console.error(`${folder} is wrong on ${device.info.selector}: ${difference}`);
  process.exitCode = 1;
  return NaN;
}

function printRow(name: string, ...cells: (string | number)[]): void {
  const texts = cells.map((cell) => (typeof cell === 'number' ? cell.toFixed(3) : cell).padStart(11));
  console.log(name.padEnd(18) + texts.join(''));
}

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string', default: '' },
    repeat: { type: 'string', default: '21' },
    json: { type: 'string' },
  },
});
const [cases] = positionals;
const repeat: number = Number(options.repeat);
if (positionals.length !== 1 || !(repeat >= 1))
  throw new Error('usage: FOLDER [--only REGEX] [--repeat N] [--json FILE]');

const vulkan: Device = openDevice('vulkan:nvidia');
const cuda: Device = openDevice('cuda');
console.log(`${vulkan.info.name}; ${vulkan.info.driver}; median of ${repeat}`);
printRow('kernel', 'Vulkan ms', 'CUDA ms', 'ratio');
const kernels: Figures[] = readdirSync(cases)
  .filter((kernel) => new RegExp(options.only).test(kernel))
  .map((kernel) => {
    const [vulkanMs, cudaMs] = [vulkan, cuda].map((device) => measure(join(cases, kernel), device, repeat));
    printRow(kernel, vulkanMs, cudaMs, vulkanMs / cudaMs);
    return { kernel, vulkanMs, cudaMs, ratio: vulkanMs / cudaMs };
  });
const geometricMean: number = kernels.reduce((product, { ratio }) => product * ratio, 1) ** (1 / kernels.length);
printRow('geometric mean', '', '', geometricMean);

if (options.json !== undefined) {
  const { name: gpu, driver } = vulkan.info;
  writeFileSync(options.json, `${JSON.stringify({ gpu, driver, repeat, kernels, geometricMean }, undefined, 2)}\n`);
}
vulkan.close();
cuda.close();
