// Sums, products and conversions that keep subnormals on a device that flushes them. The device's own
// result stands unless a subnormal was met, so normal values pay only for the test.

import { floats } from '@ptx2spirv/instructions';
import type { Builder, FloatType, Value } from '@ptx2spirv/ir';
import {
  bitsOf,
  type Expansion,
  type FloatOptions,
  floatLike,
  LEAST_NORMAL,
  losesSubnormals,
  shared,
} from './device.js';

const LEAST_SINGLE: number = 2 ** -149;

/** f32 to f64. A subnormal's bits count the least ones. */
export const widenExactly: Expansion = (builder, [value]) => {
  const magnitude = floats.magnitudeBits(builder, value);
  const unit = builder.select(floats.hasSign(builder, value), builder.constant('f64', -LEAST_SINGLE), LEAST_SINGLE);
  const subnormal = builder.floatMultiply(builder.convert('signedToFloat', magnitude, 'f64'), unit);
  return builder.select(
    builder.lessUnsigned(magnitude, 0x80_0000),
    subnormal,
    builder.convert('floatConvert', value, 'f64'),
  );
};

/** f64 to f32. Adding a number whose last place is the least f32 does the rounding, and leaves the bits at the bottom. */
export const narrowExactly: Expansion = (builder, [value]) => {
  const magnitude = builder.unary('floatAbsolute', value);
  const units = builder.slice(builder.floatAdd(magnitude, LEAST_SINGLE * 2 ** 52), 0, 'i32');
  const subnormal = builder.bitcast(builder.or(units, builder.slice(floats.signBit(builder, value), 32, 'i32')), 'f32');
  const tiny = builder.compare('floatLess', magnitude, LEAST_NORMAL.f32);
  return builder.select(tiny, subnormal, builder.convert('floatConvert', value, 'f32'));
};

/**
 * `a * b + c` in a type so wide that the product is exact. An inexact sum is given an odd last bit, so that it can be
 * rounded again to the narrow type (Boldo and Melquiond).
 */
export const fuseRoundedToOdd: Expansion = (builder, [a, b, c]) => {
  const product = builder.floatMultiply(a, b);
  const sum = builder.floatAdd(product, c);
  // Knuth's exact error of a sum. It is NaN if the sum is not finite.
  const fromAddend = builder.floatSubtract(sum, product);
  const productError = builder.floatSubtract(product, builder.floatSubtract(sum, fromAddend));
  const error = builder.floatAdd(productError, builder.floatSubtract(c, fromAddend));
  const bits = builder.asInteger(sum);
  const beyond = builder.lessSigned(builder.xor(bits, builder.asInteger(error)), 0);
  const odd = floatLike(builder, sum, builder.or(builder.select(beyond, builder.subtract(bits, 1), bits), 1));
  return builder.select(builder.compare('floatLess', 0, builder.unary('floatAbsolute', error)), odd, sum);
};

type SumOrProduct = 'floatAdd' | 'floatSubtract' | 'floatMultiply' | 'fusedMultiplyAdd';

/** An exact result that owes nothing to the device's operation of that type. An f32 takes the shorter way, by f64. */
export function computeAside(operation: SumOrProduct, options: FloatOptions): Expansion {
  return (builder, operands) => {
    if (operands[0].type === 'f64' || !options.hasDoubles)
      return floats.computeInSoftware(builder, operation, operands, 'rn');
    const careful = losesSubnormals(options, 'f32', 'convert');
    const wide = operands.map((value) =>
      careful ? widenExactly(builder, [value]) : builder.convert('floatConvert', value, 'f64'),
    );
    const result =
      operation === 'fusedMultiplyAdd' ? fuseRoundedToOdd(builder, wide) : builder.compute(operation, 'f64', wide);
    return careful ? narrowExactly(builder, [result]) : builder.convert('floatConvert', result, 'f32');
  };
}

function mayHaveFlushed(builder: Builder, operands: Value[], result: Value): Value {
  const isNonzero = (value: Value): Value => builder.notEqual(floats.magnitudeBits(builder, value), 0);
  const leastNormal = bitsOf(builder, result, LEAST_NORMAL[result.type as FloatType]);
  const tiny = builder.lessUnsigned(floats.magnitudeBits(builder, result), leastNormal);
  // A zero term or factor leaves nothing to round.
  const underflowed = builder.and(tiny, builder.and(isNonzero(operands[0]), isNonzero(operands[1])));
  return operands.reduce((any, operand) => builder.or(any, floats.isSubnormal(builder, operand)), underflowed);
}

export function keepSubnormals(operation: SumOrProduct, options: FloatOptions): Expansion {
  return shared(`strict.${operation}`, (builder, operands) => {
    const result = builder.compute(operation, operands[0].type, operands);
    return builder.choose(
      mayHaveFlushed(builder, operands, result),
      () => computeAside(operation, options)(builder, operands),
      () => result,
    );
  });
}
