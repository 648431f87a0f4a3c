// The fast form: a barrier is the device's barrier. Warps are subgroups, or where all the block's
// threads are known to be together, they pass their words through memory between two barriers.

import { type Builder, type IrFunction, type IrModule, rewriteInstructions, type Value } from '@ptx2spirv/ir';
import { type Exchange, emulateWarpOperation, mostWordsOffered } from '../emulate-warps.js';
import { lanesInWarp, Scratch } from '../scratch.js';
import { ALL_LANES, findInstructions, isBarrier, isSite, WARP_SIZE } from '../sites.js';
import { useSubgroups } from './native-warps.js';

/** Lowers the sites of a kernel for which `chooseForm` gave the fast form. */
export function lowerFastForm(module: IrModule, owner: IrFunction, nativeWarps: boolean, sharedBytes: number): void {
  const sites = findInstructions(owner, isSite);
  const counters = sites.some((site) => isBarrier(site) && site.data === 'count') ? 1 : 0;
  const scratch = new Scratch(
    module,
    owner,
    { counters, columns: nativeWarps ? 0 : mostWordsOffered(sites) },
    sharedBytes,
  );
  const exchange = exchangeBetweenBarriers(scratch);
  rewriteInstructions(module, owner, (instruction, builder) => {
    if (instruction.operation === 'yield') return [];
    if (isBarrier(instruction)) {
      return instruction.data === 'count'
        ? countVotes(builder, scratch, instruction.operands[2])
        : blockBarrier(builder);
    }
    if (nativeWarps) return useSubgroups(instruction, builder);
    return instruction.operation === 'activeMask'
      ? wholeWarp(builder)
      : emulateWarpOperation(instruction, builder, exchange);
  });
}

/** Appends the device's barrier. */
export function blockBarrier(builder: Builder): Value {
  return builder.append('blockBarrier', 'void', [], undefined);
}

/** The counter is never cleared: only how far it moves matters. */
function countVotes(builder: Builder, scratch: Scratch, vote: Value): Value {
  const counter = scratch.counter(builder, 0);
  const before = scratch.load(builder, counter);
  blockBarrier(builder);
  builder.when(vote, () => scratch.update(builder, 'add', counter, 1));
  blockBarrier(builder);
  return builder.subtract(scratch.load(builder, counter), before);
}

function exchangeBetweenBarriers(scratch: Scratch): Exchange {
  return {
    meet(builder: Builder, mask: Value, values: readonly Value[]): Value {
      // The first barrier lets the readers of the last exchange finish.
      if (values.length > 0) blockBarrier(builder);
      values.forEach((value, column) => {
        scratch.store(builder, scratch.own(builder, column), value);
      });
      blockBarrier(builder);
      return builder.and(mask, wholeWarp(builder));
    },
    read: (builder, column, lane) => scratch.load(builder, scratch.ofLane(builder, column, lane)),
  };
}

function wholeWarp(builder: Builder): Value {
  return builder.shiftRightUnsigned(
    builder.constant('i32', ALL_LANES),
    builder.subtract(WARP_SIZE, lanesInWarp(builder)),
  );
}
