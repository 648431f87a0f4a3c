// Tests that the folding rules make of their operands.

import type { Value } from '../program.js';
import { widthOf } from '../types.js';

/** Whether a value is the constant with these bits. */
export function isConstant(value: Value, bits: number): boolean {
  return value.operation === 'constant' && Number(value.data) === bits;
}

/** Whether a value is a constant with every bit set; for a `bool`, true. */
export function isAllOnes(value: Value): boolean {
  if (value.operation !== 'constant') return false;
  return value.data === (typeof value.data === 'bigint' ? 0xffff_ffff_ffff_ffffn : -1 >>> (32 - widthOf(value.type)));
}
