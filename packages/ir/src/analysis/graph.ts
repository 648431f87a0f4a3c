// Walks of the control-flow graph. None recurses, as an unrolled kernel can have very many blocks.

import type { Block, IrFunction, Value } from '../program.js';

/** Each block's distinct predecessors, by block id. */
export function findPredecessors(owner: IrFunction): Block[][] {
  const predecessors = owner.blocks.map((): Block[] => []);
  for (const block of owner.blocks) {
    for (const target of block.end.targets) {
      const known = predecessors[target.id];
      if (known.length === 0 || known[known.length - 1] !== block) known.push(block);
    }
  }
  return predecessors;
}

/** The nodes that `root` reaches in a graph of `count` numbered nodes, each after those it first leads to. */
export function postorder(count: number, root: number, successors: (node: number) => readonly number[]): number[] {
  const order: number[] = [];
  const visited = new Uint8Array(count);
  const path = [root];
  const lists = [successors(root)];
  const remaining = [lists[0].length];
  visited[root] = 1;
  while (path.length > 0) {
    const top = path.length - 1;
    if (remaining[top] === 0) {
      order.push(path[top]);
      path.pop();
      lists.pop();
      remaining.pop();
      continue;
    }
    // Taking the last successor first leaves the first one earliest in the reversed order.
    const next = lists[top][--remaining[top]];
    if (visited[next] === 1) continue;
    visited[next] = 1;
    const list = successors(next);
    path.push(next);
    lists.push(list);
    remaining.push(list.length);
  }
  return order;
}

/** The blocks that the entry reaches, each ahead of its successors but for the edges that close cycles. */
export function reversePostorder(owner: IrFunction): Block[] {
  const { blocks } = owner;
  if (blocks.length <= 1) return [...blocks];
  return postorder(blocks.length, 0, (id) => blocks[id].end.targets.map((target) => target.id))
    .reverse()
    .map((id) => blocks[id]);
}

/** Visits each phi and instruction of a function. */
export function forEachInstruction(owner: IrFunction, visit: (instruction: Value, block: Block) => void): void {
  for (const block of owner.blocks) {
    for (const phi of block.phis) visit(phi, block);
    for (const instruction of block.body) visit(instruction, block);
  }
}

/** The id of the block that holds each value, by value id; -1 for constants and parameters. */
export function findHomes(owner: IrFunction): Int32Array {
  const homes = new Int32Array(owner.valueCount).fill(-1);
  forEachInstruction(owner, (instruction, block) => {
    homes[instruction.id] = block.id;
  });
  return homes;
}
