// A multiply-add with one rounding, which JavaScript lacks. The fast ways follow Boldo and Melquiond,
// "Emulation of FMA and Correctly Rounded Sums: Proved Algorithms Using Rounding to Odd".

import { decodeFloat, encodeFloat, splitDouble } from '../float-bits.js';

/**
 * The sum, with its last bit set if it is inexact. Rounding that to a narrower type gives what
 * rounding the exact sum would.
 */
export function sumRoundedToOdd(left: number, right: number): number {
  const sum = left + right;
  const error = errorOfSum(left, right, sum);
  if (error === 0 || !Number.isFinite(sum)) return sum;
  const bits = encodeFloat('f64', sum) as bigint;
  return decodeFloat('f64', (error > 0 === sum > 0 ? bits : bits - 1n) | 1n);
}

/** `left * right + addend` on doubles, rounded once. */
export function fuseDoubles(left: number, right: number, addend: number): number {
  if (left === 0 || right === 0 || !Number.isFinite(left) || !Number.isFinite(right)) return left * right + addend;
  if (!Number.isFinite(addend)) return addend;
  if (addend === 0) return left * right;
  if (!isModerate(left) || !isModerate(right) || !isModerate(addend)) return fuseExactly(left, right, addend);
  const product = left * right;
  const sum = product + addend;
  return sum + sumRoundedToOdd(errorOfSum(product, addend, sum), errorOfProduct(left, right, product));
}

/** Whether the error terms can neither overflow nor underflow. */
function isModerate(value: number): boolean {
  return Math.abs(value) > 1e-100 && Math.abs(value) < 1e100;
}

function errorOfSum(left: number, right: number, sum: number): number {
  const fromRight = sum - left;
  return left - (sum - fromRight) + (right - fromRight);
}

function errorOfProduct(left: number, right: number, product: number): number {
  const leftHigh = upperHalf(left);
  const rightHigh = upperHalf(right);
  const leftLow = left - leftHigh;
  const rightLow = right - rightHigh;
  return leftHigh * rightHigh - product + leftHigh * rightLow + leftLow * rightHigh + leftLow * rightLow;
}

function upperHalf(value: number): number {
  const scaled = value * (2 ** 27 + 1);
  return scaled - (scaled - value);
}

function fuseExactly(left: number, right: number, addend: number): number {
  const [a, b, c] = [left, right, addend].map(splitDouble);
  const productExponent = a.exponent + b.exponent;
  const exponent = Math.min(productExponent, c.exponent, -1074);
  const sum =
    ((a.significand * b.significand) << BigInt(productExponent - exponent)) +
    (c.significand << BigInt(c.exponent - exponent));
  const magnitude = sum < 0n ? -sum : sum;
  const dropped = Math.max(magnitude.toString(2).length - 53, -1074 - exponent);
  const kept = magnitude >> BigInt(dropped);
  const twiceRest = (magnitude - (kept << BigInt(dropped))) * 2n;
  const rounded = twiceRest + (kept & 1n) > 1n << BigInt(dropped) ? kept + 1n : kept;
  // The significand's leading bit carries into the exponent field, which is how subnormals join up too.
  const bits = (BigInt(exponent + dropped + 1074) << 52n) + rounded;
  const result = bits >= 0x7ffn << 52n ? Infinity : decodeFloat('f64', bits);
  return sum < 0n ? -result : result;
}
