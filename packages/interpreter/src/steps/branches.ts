// Jumps and branches. Phis are copies on the edges that lead to them.

import type { Block } from '@ptx2spirv/ir';
import type { Step, Transfer } from '../code/routine.js';
import type { Slots } from '../code/slots.js';
import { maskOfTrue } from '../threads/frame.js';
import type { Strand } from '../threads/strand.js';
import type { Warp } from '../threads/warp.js';
import { copyStep } from './computations.js';

export interface Edge {
  readonly position: number;
  readonly copies: readonly Step[];
}

export function edgeTo(position: number, from: Block, { phis }: Block, slots: Slots): Edge {
  const likelyIndex = phis[0]?.data.indexOf(from);
  const destinations = slots.halvesOf(phis);
  const sources = slots.halvesOf(
    phis.map(({ operands, data }) => operands[data[likelyIndex] === from ? likelyIndex : data.indexOf(from)]),
  );
  // Phis all take their values at once, so one that another reads is saved first.
  const overwritten = new Set(destinations.filter((slot, index) => slot !== sources[index]));
  const saves: Step[] = [];
  const copies: Step[] = [];
  destinations.forEach((destination, index) => {
    let source = sources[index];
    if (source === destination) return;
    if (overwritten.has(source)) {
      source = slots.reserve();
      saves.push(copyStep(source, sources[index], 'i32'));
    }
    copies.push(copyStep(destination, source, 'i32'));
  });
  return { position, copies: saves.concat(copies) };
}

/** Takes the only edge if there is no selector, and otherwise picks by a `bool` or by an index. */
export function branchTransfer(selector: number | undefined, edges: readonly Edge[], isTwoWay: boolean): Transfer {
  const [first, second] = edges;
  if (selector === undefined) return (strand, warp) => follow(first, strand, warp);
  if (isTwoWay) {
    return (strand, warp) => {
      const { mask } = strand;
      const taken = maskOfTrue(strand.frame, selector, strand.lanes);
      if (taken !== 0) follow(first, strand.only(taken), warp);
      if (taken !== mask) follow(second, strand.only(mask & ~taken), warp);
    };
  }
  return (strand, warp) => {
    const { words } = strand.frame;
    const edgeOf = (lane: number): Edge => edges[Math.min(words[selector + lane] >>> 0, edges.length - 1)];
    for (const [edge, group] of strand.groupBy(edgeOf)) follow(edge, group, warp);
  };
}

function follow({ position, copies }: Edge, strand: Strand, warp: Warp): void {
  for (const copy of copies) copy(strand.frame, strand.lanes, warp);
  if (position <= strand.position) warp.spend();
  warp.resume(strand, position);
}
