// Products, quotients and shifts by constants around the powers of two, which drivers rewrite and may get wrong.
import type { Statement } from './statements.js';

const OPERANDS: readonly bigint[] = [0n, 1n, -1n, 3n, -12_345n, 2n ** 31n, 2n ** 31n - 1n, 0x1234_5678_9abc_def1n];
const POWERS: readonly number[] = [1, 8, 15, 16, 24, 30, 31, 32, 33, 63];

function constantsOf(width: number): bigint[] {
  const near = POWERS.filter((power) => power < width).flatMap((power) =>
    [-1n, 0n, 1n].map((step) => 2n ** BigInt(power) + step),
  );
  return [...new Set(near.flatMap((value) => [value, -value].map((each) => BigInt.asIntN(width, each))))];
}

function statementsFor(sign: 's' | 'u'): string[] {
  const widen = `cvt.${sign}64.${sign}32 d, a`;
  return [
    ...constantsOf(32).flatMap((constant) => [
      `mul.wide.${sign}32 d, a, ${constant}`,
      `mul.wide.${sign}32 d, a, ${constant}; sub.s64 d, b, d`,
      `mad.wide.${sign}32 d, a, ${constant}, b`,
      ...['mul.hi', 'div', 'rem']
        .filter((opcode) => opcode === 'mul.hi' || constant !== -1n)
        .map((opcode) => `${opcode}.${sign}32 a, a, ${constant}; ${widen}`),
    ]),
    ...constantsOf(64).map((constant) => `${widen}; mad.lo.s64 d, d, ${constant}, b`),
    ...POWERS.flatMap((power) => [
      `${widen}; shl.b64 d, d, ${power}`,
      `${widen}; shl.b64 d, d, ${power}; sub.s64 d, b, d`,
      `${widen}; shl.b64 d, d, ${power}; shr.${sign}64 d, d, 31`,
    ]),
  ];
}

export const CONSTANT_PRODUCTS: readonly Statement[] = [...statementsFor('s'), ...statementsFor('u')].map((ptx) => ({
  ptx,
  inputs: 'a:b32 b:b64',
  result: 'd:b64',
  rows: OPERANDS.flatMap((a) => [0n, -(2n ** 40n)].map((b) => [BigInt.asUintN(32, a), BigInt.asUintN(64, b)])),
}));
