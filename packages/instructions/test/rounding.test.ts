import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as exact from '../../../tools/testing/exact-floats.js';
import {
  arithmeticLaws,
  findBreaches,
  floatConversionLaw,
  integerConversionLaws,
  type Law,
  orderLaws,
  wholeNumberLaw,
} from '../../../tools/testing/float-laws.js';
import { onInterpreter } from '../../../tools/testing/statements.js';

const FLOATS = ['f16', 'bf16', 'f32', 'f64'] as const;
const ROWS = Number(process.env.FLOAT_ROWS ?? 64);

function expectExact(laws: Law[], rows = ROWS) {
  expect(findBreaches(laws, rows, onInterpreter())).toEqual([]);
}

describe.each(['rn', 'rz', 'rm', 'rp'] as const)('rounding by .%s is that of exact arithmetic', (direction) => {
  test.each(['f32', 'f64'] as const)('in %s operations', (type) => {
    expectExact(arithmeticLaws(type, direction), 3 * ROWS);
  });

  test('between floats', () => {
    expectExact(
      FLOATS.flatMap((to) =>
        FLOATS.map((from) => (to === from ? wholeNumberLaw(to, direction) : floatConversionLaw(to, from, direction))),
      ),
    );
  });

  test('between floats and integers', () => {
    const integers = ['u8', 's16', 'u32', 's32', 'u64', 's64'];
    expectExact(
      FLOATS.flatMap((float) => integers.flatMap((integer) => integerConversionLaws(float, integer, direction))),
      ROWS / 2,
    );
  });
});

test.each(['f16', 'bf16'] as const)('%s operations round once', (type) => {
  expectExact(arithmeticLaws(type, 'rn'), 6 * ROWS);
});

test('an addend that f32 would lose still breaks the tie of a bf16 product', () => {
  const [, , , fused] = arithmeticLaws('bf16', 'rn');
  // 1.5 times an odd significand that is below 4/3 lies half way between two values.
  const odd = fc.bigInt(0n, 20n).map((step) => 0x3f81n + 2n * step);
  expectExact([
    { ...fused, row: fc.tuple(fc.constantFrom(0x3fc0n, 0xbfc0n), odd, exact.anyFloat(exact.LAYOUTS.bf16)) },
  ]);
});

test('floats are ordered by value, with -0 below +0 in an extreme', () => {
  expectExact(FLOATS.flatMap(orderLaws));
});

test.each([
  ['e4m3', 4, 3, 0x7en, 0x7fn],
  ['e5m2', 5, 2, 0x7bn, 0x7fn],
  ['e3m2', 3, 2, 0x1fn, 0x1fn],
  ['e2m3', 2, 3, 0x1fn, 0x1fn],
  ['e2m1', 2, 1, 0x7n, 0x7n],
])('%s rounds to nearest, saturates, and widens exactly', (name, exponentBits, fractionBits, largest, whenNan) => {
  const layout = { exponentBits, fractionBits };
  const { f16, f32 } = exact.LAYOUTS;
  const pair = name === 'e2m1' ? 'b8' : 'b16';
  const near = exact.anyFloat(f16).map((bits) => exact.encode(f32, exact.decode(f16, bits), 'rn'));
  const narrowing: Law = {
    ptx: `cvt.rn.satfinite.${name}x2.f32 d, 0f00000000, a`,
    inputs: 'a:f32',
    result: `d:${pair}`,
    row: fc.tuple(fc.oneof(near, exact.anyFloat(f32))),
    expected: ([bits]) => {
      const value = exact.decode(f32, bits);
      if (exact.isExactNan(value)) return whenNan;
      const magnitude = value.denominator === 0n ? largest : exact.roundMagnitude(layout, value, 'rn');
      return (value.negative ? exact.signOf(layout) : 0n) | (magnitude < largest ? magnitude : largest);
    },
  };
  const roundTrip: Law = {
    ptx: `cvt.rn.f16x2.${name}x2 w, a; mov.b32 {h, _}, w; cvt.f32.f16 f, h; cvt.rn.satfinite.${name}x2.f32 d, 0f00000000, f`,
    inputs: `a:${pair}`,
    result: `d:${pair}`,
    others: 'w:b32 h:b16 f:f32',
    row: fc.tuple(
      fc.tuple(fc.bigInt(0n, largest), fc.constantFrom(0n, exact.signOf(layout))).map(([bits, sign]) => bits | sign),
    ),
    expected: ([bits]) => bits,
  };
  expectExact([narrowing, roundTrip], 4 * ROWS);
});
