// Finds what has to be kept across a call, by walking back from each read of a register to its writes.

import { type Block, findPredecessors, type IrFunction, type Register } from '@ptx2spirv/ir';
import { findAccesses } from '../ssa/place-phis.js';

/** For each of some blocks, those of `registers` whose contents on entering it may still be read. */
export function findLiveRegisters(
  owner: IrFunction,
  registers: readonly Register[],
  blocks: readonly Block[],
): Register[][] {
  const { setters, readers } = findAccesses(owner);
  const predecessors = findPredecessors(owner);
  const live = new Map(blocks.map(({ id }) => [id, [] as Register[]]));
  // By block id: the last register found to be set there, and to be live there.
  const setIn = new Int32Array(owner.blocks.length).fill(-1);
  const liveIn = new Int32Array(owner.blocks.length).fill(-1);
  for (const register of registers) {
    for (const id of setters[register.id] ?? []) setIn[id] = register.id;
    const pending = readers[register.id] ?? [];
    for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
      if (liveIn[id] === register.id) continue;
      liveIn[id] = register.id;
      live.get(id)?.push(register);
      for (const source of predecessors[id]) if (setIn[source.id] !== register.id) pending.push(source.id);
    }
  }
  return [...live.values()];
}
