// Converts between JavaScript numbers and the bit patterns of the IR's floats.

import type { Bits, FloatType } from './types.js';

const scratch: DataView = new DataView(new ArrayBuffer(8));

/** The bits of the float nearest to a number, ties to even. */
export function encodeFloat(type: FloatType, value: number): Bits {
  if (type === 'f16') return encodeHalf(value);
  if (type === 'f32') {
    scratch.setFloat32(0, value);
    return scratch.getUint32(0);
  }
  scratch.setFloat64(0, value);
  return scratch.getBigUint64(0);
}

/** The number that a float's bits stand for. */
export function decodeFloat(type: FloatType, bits: Bits): number {
  if (type === 'f16') return decodeHalf(bits as number);
  if (type === 'f32') {
    scratch.setUint32(0, bits as number);
    return scratch.getFloat32(0);
  }
  scratch.setBigUint64(0, bits as bigint);
  return scratch.getFloat64(0);
}

/** A finite double, exactly, as a signed integer times a power of two. */
export function splitDouble(value: number): { readonly significand: bigint; readonly exponent: number } {
  scratch.setFloat64(0, Math.abs(value));
  const field = scratch.getUint16(0) >> 4;
  const magnitude = BigInt.asUintN(52, scratch.getBigUint64(0)) + (field === 0 ? 0n : 1n << 52n);
  return { significand: value < 0 ? -magnitude : magnitude, exponent: Math.max(field, 1) - 1075 };
}

function encodeHalf(value: number): number {
  if (Number.isNaN(value)) return 0x7fff;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude >= 65520) return sign | 0x7c00;
  scratch.setFloat64(0, magnitude);
  const exponent = Math.max((scratch.getUint16(0) >> 4) - 1023, -14);
  // Adding 2^52 leaves no room for a fraction, so the addition itself rounds to even.
  const significand = magnitude * 2 ** (10 - exponent) + 2 ** 52 - 2 ** 52;
  return sign | (((exponent + 14) << 10) + significand);
}

function decodeHalf(bits: number): number {
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 0x1f) return fraction === 0 ? sign * Infinity : NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (fraction + 1024) * 2 ** (exponent - 25));
}
