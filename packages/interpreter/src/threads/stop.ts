// How a fault gets from the thread that meets it to the launch.

import type { Fault } from '../api.js';

export class Stop extends Error {
  readonly kind: Fault['kind'];
  readonly line: number;
  /** The linear indices of the thread in its block, and of the block in the grid. */
  readonly thread: number;
  readonly block: number;

  /** `action` says what the thread did, as the rest of a sentence about it. */
  constructor(kind: Fault['kind'], action: string, line: number, thread: number, block: number) {
    super(action);
    this.kind = kind;
    this.line = line;
    this.thread = thread;
    this.block = block;
  }
}
