// Dominator trees, by the semi-NCA method (Georgiadis, "Linear-Time Algorithms for Dominators and
// Related Problems"). The simpler iterative method is quadratic on a long chain of early exits.

import type { IrFunction } from '../program.js';

/** Which blocks lie on every path to which. Blocks are named by id. */
export interface DominatorTree {
  /** Each block's nearest strict dominator; -1 for the root, and for blocks that it does not reach. */
  readonly parents: Int32Array;
  /** Whether every path to `block` passes `dominator`. A block dominates itself. */
  dominates(dominator: number, block: number): boolean;
}

/** The dominator tree, rooted at the entry. */
export function findDominators(owner: IrFunction): DominatorTree {
  return buildTree(successorIds(owner), 0);
}

/**
 * The post-dominator tree. Its root, whose id is the number of blocks, follows every block with no
 * successor. Blocks that can only loop for ever are outside the tree.
 */
export function findPostDominators(owner: IrFunction): DominatorTree {
  const root = owner.blocks.length;
  const successors = successorIds(owner).map((targets) => (targets.length === 0 ? [root] : targets));
  return buildTree(invert([...successors, []]), root);
}

function successorIds(owner: IrFunction): number[][] {
  return owner.blocks.map((block) => block.end.targets.map((target) => target.id));
}

function invert(successors: readonly number[][]): number[][] {
  const predecessors = successors.map((): number[] => []);
  successors.forEach((targets, node) => {
    for (const target of targets) predecessors[target].push(node);
  });
  return predecessors;
}

interface DepthFirstOrder {
  /** The nodes in the order of their discovery. */
  readonly nodes: number[];
  /** Each node's place in that order, or -1. */
  readonly places: Int32Array;
  /** By place: the place of the node that it was discovered from. */
  readonly discoverers: number[];
}

function searchDepthFirst(successors: readonly number[][], root: number): DepthFirstOrder {
  const order: DepthFirstOrder = { nodes: [], places: new Int32Array(successors.length).fill(-1), discoverers: [] };
  const pending = [root, 0];
  while (pending.length > 0) {
    const discoverer = pending.pop() as number;
    const node = pending.pop() as number;
    if (order.places[node] >= 0) continue;
    const place = order.nodes.push(node) - 1;
    order.places[node] = place;
    order.discoverers.push(discoverer);
    for (const next of successors[node]) pending.push(next, place);
  }
  return order;
}

/** By place: the earliest place with a path to it that runs through later places only. */
function findSemidominators(predecessors: readonly number[][], order: DepthFirstOrder): Int32Array {
  const { nodes, places, discoverers } = order;
  const semidominators = Int32Array.from(nodes.keys());
  const least = semidominators.slice();
  const ancestors = Int32Array.from(discoverers);
  const path: number[] = [];
  for (let place = nodes.length - 1; place > 0; place--) {
    for (const predecessor of predecessors[nodes[place]]) {
      const from = places[predecessor];
      if (from < 0) continue;
      for (let step = from; step > place && ancestors[step] > place; step = ancestors[step]) path.push(step);
      for (let step = path.pop(); step !== undefined; step = path.pop()) {
        least[step] = Math.min(least[step], least[ancestors[step]]);
        ancestors[step] = ancestors[ancestors[step]];
      }
      semidominators[place] = Math.min(semidominators[place], least[from]);
    }
    least[place] = semidominators[place];
  }
  return semidominators;
}

function buildTree(successors: readonly number[][], root: number): DominatorTree {
  const order = searchDepthFirst(successors, root);
  const { nodes } = order;
  const semidominators = findSemidominators(invert(successors), order);
  const above = Int32Array.from(order.discoverers);
  const parents = new Int32Array(successors.length).fill(-1);
  for (let place = 1; place < nodes.length; place++) {
    while (above[place] > semidominators[place]) above[place] = above[above[place]];
    parents[nodes[place]] = nodes[above[place]];
  }

  // Each subtree gets a range of numbers, so that a query is two comparisons.
  const sizes = new Int32Array(successors.length);
  for (let place = nodes.length - 1; place >= 0; place--) {
    const node = nodes[place];
    sizes[node] += 1;
    if (place > 0) sizes[parents[node]] += sizes[node];
  }
  const starts = new Int32Array(successors.length).fill(-1);
  const next = new Int32Array(successors.length);
  for (const node of nodes) {
    starts[node] = node === root ? 0 : next[parents[node]];
    if (node !== root) next[parents[node]] += sizes[node];
    next[node] = starts[node] + 1;
  }
  return {
    parents,
    dominates: (dominator, block) =>
      starts[block] >= starts[dominator] && starts[block] < starts[dominator] + sizes[dominator],
  };
}
