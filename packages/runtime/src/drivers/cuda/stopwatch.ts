// Times launches so that the figure compares with a Vulkan command buffer's. That is recorded whole before the GPU
// starts, so here a one-thread kernel keeps the stream busy while the host queues the events and the launches.
import { encodeScalar } from '../../checked/arguments.js';
import { type Handle, receive64 } from '../native.js';
import type { Cuda } from './bindings.js';
import { compileModule, findKernel, queueLaunch } from './kernel.js';

/** A quarter of a millisecond at 2 GHz: several times what queuing a launch takes. */
const CYCLES_PER_LAUNCH: number = 500_000;

const WAIT_KERNEL: string = `.version 7.0
.target sm_52
.address_size 64
.entry wait(.param .u64 cycles) {
  .reg .b64 %end, %now;
  .reg .pred %early;
  ld.param.u64 %end, [cycles];
  mov.u64 %now, %clock64;
  add.u64 %end, %end, %now;
again:
  mov.u64 %now, %clock64;
  setp.lt.u64 %early, %now, %end;
  @%early bra again;
  ret;
}
`;

export class Stopwatch {
  readonly #cu: Cuda;
  #module: Handle | undefined;

  constructor(cu: Cuda) {
    this.#cu = cu;
  }

  /** The milliseconds that the `count` launches of `queue` take. */
  time(count: number, queue: () => void): number {
    const cu = this.#cu;
    this.#module ??= compileModule(cu, WAIT_KERNEL);
    const [start, end] = [0, 1].map(() => receive64((event) => cu.check(cu.cuEventCreate(event, 0), 'time launches')));
    try {
      const args = [encodeScalar('u64', (count + 1) * CYCLES_PER_LAUNCH)];
      const wait = { kernel: 'wait', grid: [1, 1, 1], block: [1, 1, 1], sharedBytes: 0, args } as const;
      queueLaunch(cu, findKernel(cu, this.#module, wait.kernel)!, wait);
      cu.cuEventRecord(start, null);
      queue();
      cu.cuEventRecord(end, null);
      cu.check(cu.cuCtxSynchronize(), 'finish the launches');
      const milliseconds = new Float32Array(1);
      cu.check(cu.cuEventElapsedTime(milliseconds, start, end), 'time launches');
      return milliseconds[0];
    } finally {
      for (const event of [start, end]) cu.cuEventDestroy_v2(event);
    }
  }

  free(): void {
    if (this.#module !== undefined) this.#cu.cuModuleUnload(this.#module);
  }
}
