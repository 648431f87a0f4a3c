// Conversions between the tree's exact forms of numbers and JavaScript's own.

import type { FloatConstant } from './resolved/operands.js';
import type { DeclaredType } from './syntax/declarations.js';
import type { Integer } from './syntax/expressions.js';

/** `value` as an {@link Integer}: a `number` if that is exact. */
export function toInteger(value: bigint): Integer {
  const approximate = Number(value);
  return Number.isSafeInteger(approximate) ? approximate : value;
}

/** The number that a floating-point literal or constant stands for. */
export function floatValue({ width, bits }: FloatConstant): number {
  return width === 32
    ? new Float32Array(Uint32Array.of(Number(bits)).buffer)[0]
    : new Float64Array(BigUint64Array.of(BigInt(bits)).buffer)[0];
}

/** The IEEE 754 encoding of `value`, rounded to nearest at that width. */
export function floatBits(value: number, width: 32 | 64): Integer {
  return width === 32
    ? new Uint32Array(Float32Array.of(value).buffer)[0]
    : toInteger(new BigUint64Array(Float64Array.of(value).buffer)[0]);
}

// biome-ignore format: one line for each family
const SIZES: Readonly<Record<DeclaredType, number>> = {
  pred: 1,
  b8: 1, b16: 2, b32: 4, b64: 8, b128: 16,
  u8: 1, u16: 2, u32: 4, u64: 8,
  s8: 1, s16: 2, s32: 4, s64: 8,
  f16: 2, f16x2: 4, f32: 4, f64: 8,
  texref: 8, samplerref: 8, surfref: 8,
};

/** The size of a type in bytes. A predicate counts as one byte, and an opaque type as its 64-bit handle. */
export function sizeOfType(type: DeclaredType): number {
  return SIZES[type];
}
