// Which instructions matter for more than the value that they give.

import type { Value } from '../program.js';

/** Whether an instruction has to run even if nothing uses its value. */
export function hasEffect(instruction: Value): boolean {
  switch (instruction.operation) {
    case 'load':
      return instruction.data.ordering !== 'weak';
    case 'call':
      return !instruction.data.pure;
    case 'set':
    case 'store':
    case 'atomic':
    case 'fence':
    case 'copyStage':
    case 'allocate':
    case 'restoreStack':
    case 'callIndirect':
    case 'print':
    case 'fault':
    case 'barrier':
    case 'yield':
    case 'share':
    case 'ballot':
    case 'warpReduce':
    case 'warpBarrier':
    case 'blockBarrier':
    case 'subgroupBarrier':
      return true;
    default:
      return false;
  }
}
