// Identities of conversions. PTX moves values between untyped registers and between address widths
// all the time, and most of those moves cancel out.

import type { ArithmeticBuilder } from '../building/arithmetic-builder.js';
import type { Value } from '../program.js';
import { type IntegerType, type Type, widthOf } from '../types.js';

const DEEPEST: number = 4;

/** Simplifies `bitcast`. */
export function foldBitcast(builder: ArithmeticBuilder, value: Value, type: Type): Value | undefined {
  if (value.operation === 'undefined') return builder.undefined(type);
  return value.operation === 'bitcast' ? builder.bitcast(value.operands[0], type) : undefined;
}

/** Simplifies `zeroExtend` or `signExtend`. */
export function foldExtension(
  builder: ArithmeticBuilder,
  value: Value,
  type: IntegerType,
  signed: boolean,
): Value | undefined {
  if (value.operation === 'zeroExtend') return builder.resize(value.operands[0], type);
  return signed && value.operation === 'signExtend' ? builder.resize(value.operands[0], type, true) : undefined;
}

/** Simplifies `truncate`. An offset that was widened only to be added up in 64 bits is added in 32. */
export function foldTruncation(builder: ArithmeticBuilder, value: Value, type: IntegerType): Value | undefined {
  const [left, right] = value.operands;
  switch (value.operation) {
    case 'zeroExtend':
    case 'signExtend':
    case 'truncate':
      return builder.resize(left, type, value.operation === 'signExtend');
    case 'add':
    case 'subtract':
    case 'multiply':
    case 'and':
    case 'or':
    case 'xor':
      if (!narrowsFreely(value, type, 0)) return undefined;
      return builder.binary(value.operation, builder.resize(left, type), builder.resize(right, type));
    case 'shiftLeft':
      if (right.operation !== 'constant') return undefined;
      if (right.data >= widthOf(type)) return builder.bits(type, 0);
      return narrowsFreely(left, type, 1) ? builder.shiftLeft(builder.resize(left, type), right) : undefined;
    default:
      return undefined;
  }
}

/** Whether the low bits can be computed from narrow values alone, leaving no truncation behind. */
function narrowsFreely(value: Value, type: IntegerType, depth: number): boolean {
  const [left, right] = value.operands;
  switch (value.operation) {
    case 'constant':
    case 'zeroExtend':
    case 'signExtend':
      return true;
    case 'add':
    case 'subtract':
    case 'multiply':
    case 'and':
    case 'or':
    case 'xor':
      return depth < DEEPEST && narrowsFreely(left, type, depth + 1) && narrowsFreely(right, type, depth + 1);
    case 'shiftLeft':
      if (right.operation !== 'constant') return false;
      return right.data >= widthOf(type) || (depth < DEEPEST && narrowsFreely(left, type, depth + 1));
    default:
      return false;
  }
}
