// `redux`: one value from each lane, combined.

import type { Builder, Reduction, Value } from '@ptx2spirv/ir';
import { integerReduction } from '../atomics/updates.js';
import { type InstructionDeclaration, instruction } from '../forms/declaration.js';

function reduce(builder: Builder, reduction: Reduction, members: Value, value: Value): Value {
  return builder.append('warpReduce', 'i32', [members, value], reduction);
}

/** Turns a float's bits into a signed integer that sorts as the float does, and back again. */
function flipNegative(builder: Builder, bits: Value): Value {
  return builder.xor(bits, builder.shiftRightUnsigned(builder.shiftRightSigned(bits, 31), 1));
}

/** `redux.sync`. */
export const warpReductions: readonly InstructionDeclaration[] = [
  instruction('redux.sync.op.type d, a, members:u32', {
    op: ['add', 'min', 'max', 'and', 'or', 'xor'],
    type: ['u32', 's32', 'b32'],
    since: '7.0 sm_80',
    needs: { and: ['b32'], or: ['b32'], xor: ['b32'], b32: ['and', 'or', 'xor'] },
    lower: (builder, { a, members }, { op, type }) => reduce(builder, integerReduction(op, type), members, a),
  }),
  instruction('redux.sync.op{.abs}{.NaN}.f32 d, a, members:u32', {
    op: ['min', 'max'],
    since: '8.6 sm_100a | 8.8 sm_100f',
    unconfirmed: true,
    lower: (builder, { a, members }, { op, abs, NaN: keepsNan }) => {
      const bits = builder.and(builder.asInteger(a), abs ? 0x7fff_ffff : -1);
      // Both ends of the order stand for NaNs: a NaN goes to the end that wins, or to the one that loses.
      const nanKey = (op === 'max') === keepsNan ? 0x7fff_ffff : 0x8000_0000;
      const key = builder.select(builder.isNan(a), nanKey, flipNegative(builder, bits));
      return builder.bitcast(flipNegative(builder, reduce(builder, integerReduction(op, 's32'), members, key)), 'f32');
    },
  }),
];
