// Compilers send every early return to one bare `ret`. With one each, they neither nest nor need a selector. But a
// driver that nests what follows a return must not be given many, so those go the other way, to a single block.

import {
  type Block,
  createBlock,
  createTerminator,
  createValue,
  findPredecessors,
  type IrFunction,
  orderBlocks,
} from '@ptx2spirv/ir';
import { MOST_SHORTCUTS } from './structurer.js';

/** Gives each way out of a function a return of its own, or if there are many and it `mayGather` them, one for all. */
export function arrangeReturns(owner: IrFunction, mayGather: boolean): void {
  const predecessors = findPredecessors(owner);
  const isShared = ({ id, phis, body, end }: Block): boolean =>
    end.targets.length === 0 && phis.length === 0 && body.length === 0 && predecessors[id].length > 1;
  const returning = owner.blocks.filter(({ end }) => end.kind === 'return');
  const ways = returning.reduce((sum, block) => sum + (isShared(block) ? predecessors[block.id].length : 1), 0);
  const count = owner.blocks.length;
  if (mayGather && ways > MOST_SHORTCUTS) gather(owner, returning);
  else separate(owner, isShared);
  if (owner.blocks.length > count) orderBlocks(owner);
}

function separate(owner: IrFunction, isShared: (block: Block) => boolean): void {
  for (const { end } of owner.blocks.slice()) {
    end.targets.forEach((target, slot) => {
      if (!isShared(target)) return;
      end.targets[slot] = createBlock(owner);
      end.targets[slot].end = createTerminator(target.end.kind, [...target.end.operands], [], target.end.line);
    });
  }
}

function gather(owner: IrFunction, returning: readonly Block[]): void {
  const last = createBlock(owner);
  last.phis = owner.results.map((type, index) => {
    const results = returning.map(({ end }) => end.operands[index]);
    return createValue(owner, 'phi', type, results, [...returning], 0);
  });
  last.end = createTerminator('return', [...last.phis], [], 0);
  for (const block of returning) block.end = createTerminator('jump', [], [last], block.end.line);
}
