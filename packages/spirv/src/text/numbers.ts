// Writes literal numbers so that an assembler reads back the same bits.

import { Op } from '../grammar/enumerations.generated.js';

export interface NumberType {
  /** `Op.TypeInt` or `Op.TypeFloat`. */
  readonly opcode: number;
  readonly width: number;
  readonly signed: boolean;
  readonly exponentBits: number;
}

export const FLOAT32: NumberType = { opcode: Op.TypeFloat, width: 32, signed: true, exponentBits: 8 };

const IEEE_EXPONENT_BITS: Readonly<Record<number, number>> = { 16: 5, 32: 8, 64: 11 };

/** The type that `OpTypeInt` or `OpTypeFloat` declares. Floats of other encodings than IEEE 754's have none. */
export function numberType(opcode: number, [, width, third]: readonly number[]): NumberType | undefined {
  if (opcode === Op.TypeInt) return { opcode, width, signed: third === 1, exponentBits: 0 };
  const exponentBits = IEEE_EXPONENT_BITS[width];
  return third === undefined && exponentBits ? { opcode, width, signed: true, exponentBits } : undefined;
}

function decimalFloat(width: number, bits: bigint): string {
  if (width === 64) return String(new Float64Array(BigUint64Array.of(bits).buffer)[0]);
  const [value] = new Float32Array(Uint32Array.of(Number(bits)).buffer);
  const short = Number(value.toPrecision(6));
  return String(Math.fround(short) === value ? short : Number(value.toPrecision(9)));
}

function formatFloat({ width, exponentBits }: NumberType, bits: bigint): string {
  const fractionBits = width - 1 - exponentBits;
  const sign = BigInt.asIntN(width, bits) < 0n ? '-' : '';
  const exponent = Number(BigInt.asUintN(exponentBits, bits >> BigInt(fractionBits)));
  const fraction = BigInt.asUintN(fractionBits, bits);
  const bias = 2 ** (exponentBits - 1) - 1;
  if (exponent === 0 && fraction === 0n) return `${sign}0`;
  if (width > 16 && exponent > 0 && exponent <= 2 * bias) return decimalFloat(width, bits);
  // Infinities and NaNs are written as if their exponent were an ordinary one. Subnormals are normalised.
  const digits = exponent === 0 ? fraction.toString(2) : `1${fraction.toString(2).padStart(fractionBits, '0')}`;
  const power = exponent === 0 ? digits.length - fractionBits - bias : exponent - bias;
  const nibbles = BigInt(`0b${digits.padEnd(1 + 4 * Math.ceil(fractionBits / 4), '0')}`).toString(16);
  return `${sign}0x${`1.${nibbles.slice(1)}`.replace(/\.?0*$/, '')}p${power < 0 ? '' : '+'}${power}`;
}

/** A literal of one or two words. Without a type it is written as raw words, which an assembler takes after `!`. */
export function formatNumber(type: NumberType | undefined, words: readonly number[]): string {
  if (type === undefined) return words.map((word) => `!${word}`).join(' ');
  const bits = BigInt(words[0]) | (BigInt(words[1] ?? 0) << 32n);
  if (type.opcode === Op.TypeFloat) return formatFloat(type, bits);
  return String(type.signed ? BigInt.asIntN(type.width, bits) : bits);
}
