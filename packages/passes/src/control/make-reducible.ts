// Gives every cycle a single way in. Cycles are taken from the outside in, one level a round; a cycle
// with several entries gets a new header that dispatches to them. No block is copied.

import {
  type Block,
  Builder,
  createRegister,
  findPredecessors,
  type IrFunction,
  type IrModule,
  orderBlocks,
  postorder,
} from '@ptx2spirv/ir';
import { promoteRegisters } from '../ssa/build-ssa.js';
import { demoteValues } from '../ssa/demote-values.js';

/** Cycles deeper than this share one loop. That bounds the rounds, and keeps within what drivers can nest. */
const DEEPEST_LOOP: number = 32;

/** For each header settled so far, the blocks that branch back to it. Later rounds do not see those edges. */
type BackEdges = Map<Block, ReadonlySet<Block>>;

/** A strongly connected part of the graph. */
interface Cycle {
  readonly members: Set<Block>;
  /** The members that the dispatching header must be able to reach. */
  readonly entries: Block[];
}

/** Makes every cycle a natural loop, nested 32 deep at most. A function that is so already is left alone. */
export function makeReducible(module: IrModule): void {
  for (const owner of module.functions.values()) if (owner.blocks.length > 1) reduceFunction(module, owner);
}

function reduceFunction(module: IrModule, owner: IrFunction): void {
  orderBlocks(owner);
  if (owner.blocks.every(({ id, end }) => end.targets.every((target) => target.id > id))) return;
  const backEdges: BackEdges = new Map();
  let demoted = false;
  for (let depth = 1; depth <= DEEPEST_LOOP; depth++) {
    const predecessors = findPredecessors(owner);
    const cycles = findCycles(owner, predecessors, backEdges, depth === DEEPEST_LOOP);
    if (cycles.length === 0) break;
    for (const cycle of cycles) {
      if (cycle.entries.length > 1 && !demoted) {
        demoteValues(owner);
        demoted = true;
      }
      const header = cycle.entries.length > 1 ? addDispatcher(module, owner, cycle, predecessors) : cycle.entries[0];
      backEdges.set(header, cycle.members);
    }
  }
  if (demoted) promoteRegisters(owner);
}

/** Kosaraju's method. With `innermost`, the heads of the cycles inside a cycle count as entries too. */
function findCycles(owner: IrFunction, predecessors: Block[][], backEdges: BackEdges, innermost: boolean): Cycle[] {
  const { blocks } = owner;
  const isSeen = (from: Block, to: Block): boolean => backEdges.get(to)?.has(from) !== true;
  const order = postorder(blocks.length, 0, (id) =>
    blocks[id].end.targets.filter((target) => isSeen(blocks[id], target)).map((target) => target.id),
  ).reverse();
  const places = new Int32Array(blocks.length);
  order.forEach((id, place) => {
    places[id] = place;
  });

  const taken = new Uint8Array(blocks.length);
  const cycles: Cycle[] = [];
  for (const id of order) {
    if (taken[id] === 1) continue;
    const root = blocks[id];
    const isOpen = (from: Block, to: Block): boolean => taken[from.id] === 0 && isSeen(from, to);
    if (!predecessors[id].some((from) => isOpen(from, root))) {
      taken[id] = 1;
      continue;
    }
    const members = new Set([root]);
    for (const member of members) {
      for (const from of predecessors[member.id]) if (isOpen(from, member)) members.add(from);
    }
    for (const member of members) taken[member.id] = 1;
    const enters = (from: Block, to: Block): boolean =>
      !members.has(from) || (innermost && places[from.id] >= places[to.id]);
    const entries = [...members].filter((member) => predecessors[member.id].some((from) => enters(from, member)));
    cycles.push({ members, entries });
  }
  return cycles;
}

/** Sends every edge to an entry through one new block, and gives that block. */
function addDispatcher(module: IrModule, owner: IrFunction, cycle: Cycle, predecessors: Block[][]): Block {
  const builder = new Builder(module, owner);
  const selector = createRegister(owner, 'i32');
  const dispatcher = builder.createBlock();
  builder.block = dispatcher;
  builder.end('switch', [builder.get(selector)], [...cycle.entries]);

  const indices = new Map(cycle.entries.map((entry, index) => [entry, index]));
  for (const from of new Set(cycle.entries.flatMap((entry) => predecessors[entry.id]))) {
    from.end.targets = from.end.targets.map((target) => {
      const index = indices.get(target);
      if (index === undefined) return target;
      builder.block = builder.createBlock();
      builder.set(selector, index);
      builder.jump(dispatcher);
      if (cycle.members.has(from)) cycle.members.add(builder.block);
      return builder.block;
    });
  }
  return dispatcher;
}
