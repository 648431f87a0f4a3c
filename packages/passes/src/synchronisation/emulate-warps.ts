// Warp operations in terms of one step: the lanes meet and offer some words, which each can then read.

import type { Builder, Reduction, Value } from '@ptx2spirv/ir';
import { pairingKey, WARP_SIZE } from './sites.js';

/** A way for lanes to pass words to each other. */
export interface Exchange {
  /** Waits for the lanes of the mask and offers them the values. Gives the mask of the lanes that came. */
  meet(builder: Builder, mask: Value, values: readonly Value[], key: string | undefined): Value;
  /** A value that a lane offered at the last meeting. */
  read(builder: Builder, index: number, lane: Value): Value;
}

/** The value that leaves a reduction unchanged. */
export const IDENTITIES: Readonly<Record<Reduction, number>> = {
  add: 0,
  and: 0xffff_ffff,
  or: 0,
  xor: 0,
  minimumSigned: 0x7fff_ffff,
  minimumUnsigned: 0xffff_ffff,
  maximumSigned: 0x8000_0000,
  maximumUnsigned: 0,
};

/** What a warp operation other than `activeMask` becomes; `undefined` for any other instruction. */
export function emulateWarpOperation(
  instruction: Value,
  builder: Builder,
  exchange: Exchange,
): Value | Value[] | undefined {
  const [mask, operand] = instruction.operands;
  const reduce = (reduction: Reduction, value: Value): Value => {
    const members = exchange.meet(builder, mask, [value], pairingKey(instruction));
    return combineLanes(builder, reduction, members, (lane) => exchange.read(builder, 0, lane));
  };
  switch (instruction.operation) {
    case 'share':
    case 'warpBarrier':
      exchange.meet(builder, mask, instruction.operands.slice(1), pairingKey(instruction));
      return [];
    case 'peek':
      return exchange.read(builder, instruction.data, operand);
    case 'ballot':
      return reduce('or', builder.select(operand, laneBit(builder, builder.lane()), 0));
    case 'warpReduce':
      return reduce(instruction.data, operand);
    default:
      return undefined;
  }
}

/** The most words that any of these sites offers. */
export function mostWordsOffered(sites: readonly Value[]): number {
  const offers = ['share', 'ballot', 'warpReduce'];
  return sites.reduce(
    (most, site) => Math.max(most, offers.includes(site.operation) ? site.operands.length - 1 : 0),
    0,
  );
}

/** Combines what `read` gives for the lanes of a mask. It reads all 32, so that the loop does not diverge. */
export function combineLanes(
  builder: Builder,
  reduction: Reduction,
  members: Value,
  read: (lane: Value) => Value,
): Value {
  const total = builder.register(builder.constant('i32', IDENTITIES[reduction]));
  builder.repeat(WARP_SIZE, (lane) => {
    const value = builder.select(hasLane(builder, members, lane), read(lane), IDENTITIES[reduction]);
    builder.set(total, builder.binary(reduction, builder.get(total), value));
  });
  return builder.get(total);
}

/** The mask of one lane. */
export function laneBit(builder: Builder, lane: Value): Value {
  return builder.shiftLeft(builder.constant('i32', 1), lane);
}

/** Whether a mask names a lane. */
export function hasLane(builder: Builder, mask: Value, lane: Value): Value {
  return builder.notEqual(builder.and(mask, laneBit(builder, lane)), 0);
}
