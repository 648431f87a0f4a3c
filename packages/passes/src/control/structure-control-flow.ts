// Puts control flow in the form that SPIR-V demands of shaders (its section 2.11), with the further
// rules of SPV_KHR_maximal_reconvergence. Assumes that `makeReducible` has run.

import {
  createTerminator,
  createValue,
  findLoops,
  type IrFunction,
  type IrModule,
  orderBlocks,
  type Register,
  type Value,
} from '@ptx2spirv/ir';
import { removeDeadInstructions } from '../cleanup/remove-dead-code.js';
import { promoteRegisters } from '../ssa/build-ssa.js';
import { demotePhis, demoteUndominated } from '../ssa/demote-values.js';
import { arrangeReturns } from './arrange-returns.js';
import { splitSwitches } from './split-switches.js';
import { Structurer } from './structurer.js';

/** What {@link structureControlFlow} may count on. */
export interface StructureOptions {
  /** Threads may return while others have a barrier ahead, so none can be made to wait for those. */
  readonly exitBeforeBarrier?: boolean;
}

/**
 * Nests all control flow in selections and loops, and says in each header's `construct` where it ends.
 * Threads that reach a block in the same round of its loops reach it together. No pass may change edges afterwards.
 */
export function structureControlFlow(module: IrModule, options: StructureOptions = {}): void {
  for (const owner of module.functions.values()) if (owner.blocks.length > 1) structureFunction(module, owner, options);
}

function structureFunction(module: IrModule, owner: IrFunction, { exitBeforeBarrier = false }: StructureOptions): void {
  orderBlocks(owner);
  for (const block of owner.blocks) {
    const { targets, line } = block.end;
    block.construct = undefined;
    if (block.end.operands.length > 0 && targets.length > 0 && targets.every((target) => target === targets[0])) {
      block.end = createTerminator('jump', [], [targets[0]], line);
    }
  }
  arrangeReturns(owner, !exitBeforeBarrier);
  demotePhis(owner);
  if (owner.blocks.some(({ body }) => body.some(usesSubgroup))) splitSwitches(module, owner);
  const structurer = new Structurer(module, owner);
  structurer.run();
  orderBlocks(owner);
  if (structurer.selector.used) {
    // Behind a guard, a block may no longer be dominated by what it uses, though no thread can tell.
    demoteUndominated(owner);
    forgetAtHeaders(owner);
  }
  promoteRegisters(owner);
  removeDeadInstructions(owner);
}

function usesSubgroup({ operation, data }: Value): boolean {
  return operation === 'call' ? data.matrixProduct !== undefined : operation.startsWith('subgroup');
}

/**
 * A register that only some paths set would seem to live all the way round its loop, and take up one of the
 * device's. Only the header's own phis really do.
 */
function forgetAtHeaders(owner: IrFunction): void {
  const { loops, innermost } = findLoops(owner);
  const stale = new Map(loops.map((loop) => [loop, new Set<Register>()]));
  for (const block of owner.blocks) {
    const loop = innermost[block.id];
    if (loop === undefined) continue;
    for (const { operation, data } of block.body) if (operation === 'set') stale.get(loop)?.add(data);
  }
  for (const [{ header }, registers] of stale) {
    for (const { operation, data } of header.end.targets[0].body) if (operation === 'get') registers.delete(data);
    for (const register of registers) {
      const anything = createValue(owner, 'undefined', register.type, [], undefined, 0);
      header.body.push(createValue(owner, 'set', 'void', [anything], register, 0));
    }
  }
}
