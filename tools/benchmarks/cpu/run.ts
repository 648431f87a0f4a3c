// Times five kernels on an OpenCL device: compiled by us from CUDA's PTX, and compiled by the driver from OpenCL C.
//
//   pnpm benchmark:cpu [--runs N] [--only KERNEL] [--cpu-time] [DEVICE...]
//
// Each time is the median of runs that take turns. `--cpu-time` measures the process's CPU time instead of the
// device's clock, which is steadier on a busy machine. Results are compared before anything is timed.

import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { compile } from '@ptx2spirv/compiler';
import { openDevice } from '@ptx2spirv/runtime';
import { type Launch, openHost } from './host.js';

/** Floats in each buffer. */
const LENGTH: number = 1 << 22;
const SIDE: number = 2048;
const MATRIX_SIDE: number = 512;
const BODIES: number = 4096;

function launches(out: bigint, a: bigint, b: bigint): Launch[] {
  return [
    { kernel: 'triad', grid: [LENGTH / 256], block: [256], args: [out, a, b, LENGTH] },
    { kernel: 'stencil', grid: [SIDE / 32, SIDE / 8], block: [32, 8], args: [out, a, SIDE, SIDE] },
    { kernel: 'matmul', grid: [MATRIX_SIDE / 16, MATRIX_SIDE / 16], block: [16, 16], args: [out, a, b, MATRIX_SIDE] },
    { kernel: 'reduction', grid: [LENGTH / 256], block: [256], args: [out, a, LENGTH] },
    { kernel: 'nbody', grid: [BODIES / 256], block: [256], args: [out, a, BODIES] },
  ];
}

const { values: options, positionals } = parseArgs({
  options: { runs: { type: 'string', default: '31' }, only: { type: 'string' }, 'cpu-time': { type: 'boolean' } },
  allowPositionals: true,
});

function measure(run: () => number): number {
  const before = process.cpuUsage();
  const deviceTime = run();
  const { user, system } = process.cpuUsage(before);
  return options['cpu-time'] ? (user + system) / 1000 : deviceTime;
}

/** The two sides may round differently, since each compiler chooses what to fuse. */
function requireAgreement(kernel: string, ours: Float32Array, theirs: Float32Array): void {
  const largest = theirs.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const index = ours.findIndex((value, at) => !(Math.abs(value - theirs[at]) < 1e-4 * largest));
  if (index >= 0) throw new Error(`${kernel}: element ${index} is ${ours[index]}, and OpenCL C gives ${theirs[index]}`);
}

function benchmark(selector: string): void {
  const { info, profile } = openDevice(selector);
  const read = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8');
  const { words, diagnostics } = compile(read('kernels.ptx'), { profile });
  if (words === undefined) throw new Error(diagnostics[0].message);
  const host = openHost(info.name);
  const programs = [host.build(words), host.build(read('kernels.cl'))];
  const [a, b] = [0.618_034, 0.414_214].map((step) =>
    host.allocate(new Float32Array(LENGTH).map((_, index) => (index * step) % 1)),
  );
  const outputs = programs.map(() => host.allocate(new Float32Array(LENGTH)));

  console.log(
    `\n${info.name}, ${info.driver}\n\n| Kernel | Ours, ms | OpenCL C, ms | Ratio |\n| --- | --- | --- | --- |`,
  );
  const ratios: number[] = [];
  for (const [index, launch] of launches(outputs[0], a, b).entries()) {
    if (options.only !== undefined && options.only !== launch.kernel) continue;
    const [ours, theirs] = programs.map((program, side) => {
      host.prepare(program, launches(outputs[side], a, b)[index])();
      return host.read(outputs[side], LENGTH);
    });
    requireAgreement(launch.kernel, ours, theirs);
    const runs = programs.map((program) => host.prepare(program, launch));
    const samples = Array.from({ length: Number(options.runs) }, () => runs.map(measure));
    const [ourTime, theirTime] = runs.map(
      (_, side) => samples.map((sample) => sample[side]).sort((x, y) => x - y)[samples.length >> 1],
    );
    ratios.push(ourTime / theirTime);
    console.log(
      `| ${launch.kernel} | ${[ourTime, theirTime, ourTime / theirTime].map((x) => x.toFixed(2)).join(' | ')} |`,
    );
  }
  console.log(`| Geometric mean | | | ${(ratios.reduce((x, y) => x * y) ** (1 / ratios.length)).toFixed(2)} |`);
}

for (const selector of positionals.length > 0 ? positionals : ['opencl:intel', 'opencl:pocl']) benchmark(selector);
