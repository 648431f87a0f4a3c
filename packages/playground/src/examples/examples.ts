// The examples on offer, each with a launch that shows what it does.

import collatz from './collatz.ptx?raw';
import hello from './hello.ptx?raw';
import mistakes from './mistakes.ptx?raw';
import overrun from './overrun.ptx?raw';
import reverse from './reverse.ptx?raw';
import saxpy from './saxpy.ptx?raw';
import warpSum from './warp-sum.ptx?raw';

export interface Example {
  readonly title: string;
  readonly source: string;
  readonly launch: string;
}

export const EXAMPLES: readonly Example[] = [
  { title: 'SAXPY', source: saxpy, launch: 'saxpy<<<2, 8>>>(12, 0.5, f32[16] = index, f32[16] = 100)' },
  { title: 'A loop: Collatz', source: collatz, launch: 'collatz<<<1, 27>>>(u32[27])' },
  { title: 'Shared memory', source: reverse, launch: 'reverse<<<1, 16>>>(u32[16] = index)' },
  { title: 'Warp shuffles', source: warpSum, launch: 'sum<<<1, 64>>>(u32[64] = index, u32[1])' },
  { title: 'printf', source: hello, launch: 'hello<<<2, 2>>>()' },
  { title: 'Out of bounds', source: overrun, launch: 'shift<<<1, 8>>>(u32[8] = index, u32[8])' },
  { title: 'Mistakes', source: mistakes, launch: 'halve<<<1, 1>>>(f32[1] = 5)' },
];
