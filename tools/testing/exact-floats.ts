// IEEE 754 arithmetic on BigInt fractions, to judge the compiler's by. It shares no code with the compiler.
import fc from 'fast-check';

export type Direction = 'rn' | 'rz' | 'rm' | 'rp';

export interface Layout {
  readonly exponentBits: number;
  readonly fractionBits: number;
}

export const LAYOUTS = {
  f16: { exponentBits: 5, fractionBits: 10 },
  bf16: { exponentBits: 8, fractionBits: 7 },
  f32: { exponentBits: 8, fractionBits: 23 },
  f64: { exponentBits: 11, fractionBits: 52 },
} as const;

export type FloatName = keyof typeof LAYOUTS;

/** `±numerator / denominator`. Infinity is 1/0, and NaN is 0/0. */
export interface Exact {
  readonly negative: boolean;
  readonly numerator: bigint;
  readonly denominator: bigint;
}

const NAN: Exact = { negative: false, numerator: 0n, denominator: 0n };

function biasOf({ exponentBits }: Layout): number {
  return 2 ** (exponentBits - 1) - 1;
}

export function signOf({ exponentBits, fractionBits }: Layout): bigint {
  return 1n << BigInt(exponentBits + fractionBits);
}

export function infinityOf(layout: Layout): bigint {
  return signOf(layout) - (1n << BigInt(layout.fractionBits));
}

export function isExactNan({ numerator, denominator }: Exact): boolean {
  return numerator === 0n && denominator === 0n;
}

function scale({ negative, numerator, denominator }: Exact, exponent: number): Exact {
  return exponent >= 0
    ? { negative, numerator: numerator << BigInt(exponent), denominator }
    : { negative, numerator, denominator: denominator << BigInt(-exponent) };
}

export function fromInteger(integer: bigint): Exact {
  return { negative: integer < 0n, numerator: integer < 0n ? -integer : integer, denominator: 1n };
}

export function decode(layout: Layout, bits: bigint): Exact {
  const negative = (bits & signOf(layout)) !== 0n;
  const magnitude = bits & (signOf(layout) - 1n);
  if (magnitude > infinityOf(layout)) return NAN;
  if (magnitude === infinityOf(layout)) return { negative, numerator: 1n, denominator: 0n };
  const unit = 1n << BigInt(layout.fractionBits);
  const field = Number(magnitude / unit);
  const numerator = (magnitude % unit) + (field === 0 ? 0n : unit);
  return scale({ negative, numerator, denominator: 1n }, Math.max(field, 1) - biasOf(layout) - layout.fractionBits);
}

export function multiply(a: Exact, b: Exact): Exact {
  return {
    negative: a.negative !== b.negative,
    numerator: a.numerator * b.numerator,
    denominator: a.denominator * b.denominator,
  };
}

export function invert({ negative, numerator, denominator }: Exact): Exact {
  return { negative, numerator: denominator, denominator: numerator };
}

export function negate(value: Exact): Exact {
  return { ...value, negative: !value.negative };
}

export function add(a: Exact, b: Exact, direction: Direction): Exact {
  if (isExactNan(a) || isExactNan(b)) return NAN;
  if (a.denominator === 0n) return b.denominator === 0n && a.negative !== b.negative ? NAN : a;
  if (b.denominator === 0n) return b;
  const sum =
    (a.negative ? -1n : 1n) * a.numerator * b.denominator + (b.negative ? -1n : 1n) * b.numerator * a.denominator;
  const zeroIsNegative = a.negative === b.negative ? a.negative : direction === 'rm';
  return {
    negative: sum === 0n ? zeroIsNegative : sum < 0n,
    numerator: sum < 0n ? -sum : sum,
    denominator: a.denominator * b.denominator,
  };
}

function bitLength(integer: bigint): number {
  return integer.toString(2).length;
}

/** The root, or if that is irrational, a fraction that no float can tell from it. */
export function squareRoot(value: Exact): Exact {
  if (value.numerator === 0n) return value;
  if (value.negative) return NAN;
  if (value.denominator === 0n) return value;
  const square = (value.numerator * value.denominator) << 256n;
  let root = 1n << BigInt(Math.ceil(bitLength(square) / 2));
  while (root * root > square) root = (root + square / root) >> 1n;
  return {
    negative: false,
    numerator: 2n * root + (root * root === square ? 0n : 1n),
    denominator: value.denominator << 129n,
  };
}

/** The magnitude of the whole number that a finite value rounds to. */
export function roundToWhole({ negative, numerator, denominator }: Exact, direction: Direction): bigint {
  const [whole, twiceRest] = [numerator / denominator, 2n * (numerator % denominator)];
  if (direction === 'rn')
    return whole + (twiceRest > denominator || (twiceRest === denominator && whole % 2n === 1n) ? 1n : 0n);
  return whole + (twiceRest > 0n && direction === (negative ? 'rm' : 'rp') ? 1n : 0n);
}

/** The bits of the rounded magnitude, as if the exponent had no upper limit. */
export function roundMagnitude(layout: Layout, value: Exact, direction: Direction): bigint {
  if (value.numerator === 0n) return 0n;
  const guess = bitLength(value.numerator) - bitLength(value.denominator);
  const leading = roundToWhole(scale(value, -guess), 'rz') === 0n ? guess - 1 : guess;
  const exponent = Math.max(leading, 1 - biasOf(layout));
  const significand = roundToWhole(scale(value, layout.fractionBits - exponent), direction);
  return (BigInt(exponent + biasOf(layout) - 1) << BigInt(layout.fractionBits)) + significand;
}

export function encode(layout: Layout, value: Exact, direction: Direction): bigint {
  if (isExactNan(value)) return signOf(layout) - 1n;
  const sign = value.negative ? signOf(layout) : 0n;
  if (value.denominator === 0n) return sign | infinityOf(layout);
  const overflows = direction === 'rn' || direction === (value.negative ? 'rm' : 'rp');
  const limit = infinityOf(layout) - (overflows ? 0n : 1n);
  const magnitude = roundMagnitude(layout, value, direction);
  return sign | (magnitude < limit ? magnitude : limit);
}

/** Integers of a width, many of them runs of ones with a few bits changed, as those make ties and long carries. */
export function anyBits(width: number): fc.Arbitrary<bigint> {
  const place = fc.noBias(fc.integer({ min: 0, max: width })).map(BigInt);
  const run = fc.tuple(place, place).map(([first, last]) => ((1n << first) - 1n) ^ ((1n << last) - 1n));
  const sparse = fc.array(place, { maxLength: 3 }).map((places) => places.reduce((bits, at) => bits ^ (1n << at), 0n));
  const any = fc.noBias(fc.bigInt(0n, (1n << BigInt(width)) - 1n));
  return fc
    .oneof(
      any,
      sparse,
      fc.tuple(run, sparse).map(([a, b]) => a ^ b),
    )
    .map((bits) => BigInt.asUintN(width, bits));
}

/** Floats that crowd round the places where something changes: the subnormals, 1, overflow, and their square roots. */
export function anyFloat(layout: Layout): fc.Arbitrary<bigint> {
  const bias = biasOf(layout);
  const between = (min: number, max: number): fc.Arbitrary<number> => fc.noBias(fc.integer({ min, max }));
  const landmarks = fc.constantFrom(
    0,
    bias >> 1,
    bias,
    bias,
    bias + (bias >> 1),
    2 * bias,
    bias - 14,
    bias - 126,
    bias + 31,
  );
  const offsets = fc.oneof(between(-2, 2), between(-layout.fractionBits - 3, layout.fractionBits + 3));
  const field = fc.oneof(
    {
      weight: 5,
      arbitrary: fc.tuple(landmarks, offsets).map(([at, by]) => Math.min(Math.max(at + by, 0), 2 * bias + 1)),
    },
    { weight: 1, arbitrary: between(0, 2 * bias) },
  );
  const magnitude = fc.oneof(
    {
      weight: 12,
      arbitrary: fc
        .tuple(field, anyBits(layout.fractionBits))
        .map(([high, low]) => (BigInt(high) << BigInt(layout.fractionBits)) | low),
    },
    { weight: 1, arbitrary: fc.constantFrom(0n, 0n, infinityOf(layout)) },
  );
  return fc.tuple(fc.boolean(), magnitude).map(([negative, bits]) => (negative ? bits | signOf(layout) : bits));
}
