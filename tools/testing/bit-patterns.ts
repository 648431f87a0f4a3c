// Values of the IR's types for properties. Uniform bits would almost never meet a corner.

import { type Bits, type Type, widthOf, wrapToBits } from '@ptx2spirv/ir';
import fc from 'fast-check';

export const TYPES: readonly Type[] = ['bool', 'i8', 'i16', 'i32', 'i64', 'f16', 'f32', 'f64'];

/** Bit patterns of a type: any, those near a power of two, those with few bits, and floats near 1. */
export function bitPatterns(type: Type): fc.Arbitrary<Bits> {
  const width = BigInt(widthOf(type));
  const any = fc.noBias(fc.bigInt(0n, (1n << width) - 1n));
  const power = fc.noBias(fc.bigInt(0n, width)).map((exponent) => 1n << exponent);
  return fc
    .oneof(
      any,
      fc.tuple(power, fc.bigInt(-2n, 2n)).map(([base, step]) => base + step),
      fc.tuple(any, power, power).map(([bits, low, stray]) => (bits & -low) ^ stray),
      fc.tuple(any, power).map(([bits, low]) => (((0xfcn << width) >> 10n) + (bits >> 5n)) & -low),
    )
    .map((bits) => wrapToBits(type, bits));
}
