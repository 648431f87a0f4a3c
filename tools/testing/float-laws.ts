// PTX's float instructions, each with operands to try and the result that exact arithmetic gives.
import fc from 'fast-check';
import * as exact from './exact-floats.js';
import { type Direction, type Exact, type FloatName, LAYOUTS } from './exact-floats.js';
import { type Runner, runStatements, type Statement } from './statements.js';

export interface Law extends Omit<Statement, 'rows'> {
  readonly row: fc.Arbitrary<bigint[]>;
  readonly expected: (row: readonly bigint[]) => bigint;
  /** The result's format, if any NaN will do for another. */
  readonly float?: FloatName;
}

function widthOf(type: string): number {
  return Number(/\d+/.exec(type));
}

function law(
  mnemonic: string,
  from: string,
  to: string,
  row: Law['row'],
  arity: number,
  expected: Law['expected'],
): Law {
  const names = ['a', 'b', 'c'].slice(0, arity);
  return {
    ptx: `${mnemonic} ${['d', ...names].join(', ')}`,
    inputs: names.map((name) => `${name}:b${widthOf(from)}`).join(' '),
    result: to === 'pred' ? 'd:pred' : `d:b${widthOf(to)}`,
    row,
    expected,
    float: to in LAYOUTS ? (to as FloatName) : undefined,
  };
}

function floats(type: FloatName, arity: number): Law['row'] {
  return fc.array(exact.anyFloat(LAYOUTS[type]), { minLength: arity, maxLength: arity });
}

/** Half of these rows end in an addend that all but cancels the rest. */
function cancelling(type: FloatName, arity: number): Law['row'] {
  const layout = LAYOUTS[type];
  const close = fc.tuple(floats(type, arity - 1), fc.bigInt(0n, 7n)).map(([factors, change]) => {
    const product = factors.map((bits) => exact.decode(layout, bits)).reduce(exact.multiply);
    return [...factors, exact.encode(layout, exact.negate(product), 'rn') ^ change];
  });
  return fc.oneof(floats(type, arity), close);
}

export function arithmeticLaws(type: FloatName, direction: Direction): Law[] {
  const layout = LAYOUTS[type];
  const rounded = (opcode: string, arity: number, row: Law['row'], compute: (...values: Exact[]) => Exact): Law =>
    law(`${opcode}.${direction}.${type}`, type, type, row, arity, (bits) =>
      exact.encode(layout, compute(...bits.map((each) => exact.decode(layout, each))), direction),
    );
  const common = [
    rounded('add', 2, cancelling(type, 2), (a, b) => exact.add(a, b, direction)),
    rounded('sub', 2, floats(type, 2), (a, b) => exact.add(a, exact.negate(b), direction)),
    rounded('mul', 2, floats(type, 2), exact.multiply),
    rounded('fma', 3, cancelling(type, 3), (a, b, c) => exact.add(exact.multiply(a, b), c, direction)),
  ];
  if (widthOf(type) === 16) return common;
  return [
    ...common,
    rounded('div', 2, floats(type, 2), (a, b) => exact.multiply(a, exact.invert(b))),
    rounded('rcp', 1, floats(type, 1), exact.invert),
    rounded('sqrt', 1, floats(type, 1), exact.squareRoot),
  ];
}

export function floatConversionLaw(to: FloatName, from: FloatName, direction: Direction): Law {
  const rounds = widthOf(to) <= widthOf(from);
  return law(`cvt${rounds ? `.${direction}` : ''}.${to}.${from}`, from, to, floats(from, 1), 1, ([bits]) =>
    exact.encode(LAYOUTS[to], exact.decode(LAYOUTS[from], bits), direction),
  );
}

export function wholeNumberLaw(type: FloatName, direction: Direction): Law {
  return law(`cvt.${direction}i.${type}.${type}`, type, type, floats(type, 1), 1, ([bits]) => {
    const value = exact.decode(LAYOUTS[type], bits);
    if (value.denominator === 0n) return bits;
    return exact.encode(
      LAYOUTS[type],
      { ...value, numerator: exact.roundToWhole(value, direction), denominator: 1n },
      'rn',
    );
  });
}

/** Both ways between a float and an integer type such as `s32`. */
export function integerConversionLaws(float: FloatName, integer: string, direction: Direction): Law[] {
  const width = widthOf(integer);
  const signed = integer[0] === 's';
  const limit = 1n << BigInt(signed ? width - 1 : width);
  const toFloat = (bits: bigint): bigint =>
    exact.encode(LAYOUTS[float], exact.fromInteger(signed ? BigInt.asIntN(width, bits) : bits), direction);
  const toInteger = ([bits]: readonly bigint[]): bigint => {
    const value = exact.decode(LAYOUTS[float], bits);
    if (exact.isExactNan(value)) return float === 'f64' || width === 64 ? 1n << BigInt(width - 1) : 0n;
    const magnitude = value.denominator === 0n ? limit : exact.roundToWhole(value, direction);
    if (!value.negative) return magnitude < limit ? magnitude : limit - 1n;
    return signed ? BigInt.asUintN(width, magnitude < limit ? -magnitude : -limit) : 0n;
  };
  const integers = exact.anyBits(width).map((bits) => [bits]);
  const nearIntegers = fc.oneof(
    floats(float, 1),
    integers.map(([bits]) => [toFloat(bits) ^ (bits & 1n)]),
  );
  return [
    law(`cvt.${direction}.${float}.${integer}`, integer, float, integers, 1, ([bits]) => toFloat(bits)),
    law(`cvt.${direction}i.${integer}.${float}`, float, integer, nearIntegers, 1, toInteger),
  ];
}

export function orderLaws(type: FloatName): Law[] {
  const sign = exact.signOf(LAYOUTS[type]);
  const isNan = (bits: bigint): boolean => exact.isExactNan(exact.decode(LAYOUTS[type], bits));
  const rank = (bits: bigint): bigint => (bits >= sign ? sign - bits : bits);
  const pairs = fc.oneof(
    floats(type, 2),
    cancelling(type, 2),
    floats(type, 1).map(([bits]) => [bits, bits]),
  );
  const comparison = (relation: string, holds: (a: bigint, b: bigint) => boolean): Law =>
    law(`setp.${relation}.${type}`, type, 'pred', pairs, 2, ([a, b]) =>
      BigInt(!isNan(a) && !isNan(b) && holds(rank(a), rank(b))),
    );
  const extreme = (opcode: 'min' | 'max'): Law =>
    law(`${opcode}.${type}`, type, type, pairs, 2, ([a, b]) => {
      if (isNan(a) || isNan(b)) return isNan(a) ? b : a;
      const firstIsLess = rank(a) === rank(b) ? a >= sign : rank(a) < rank(b);
      return firstIsLess === (opcode === 'min') ? a : b;
    });
  return [
    comparison('eq', (a, b) => a === b),
    comparison('lt', (a, b) => a < b),
    comparison('ge', (a, b) => a >= b),
    extreme('min'),
    extreme('max'),
    law(`neg.${type}`, type, type, floats(type, 1), 1, ([bits]) => bits ^ sign),
    law(`abs.${type}`, type, type, floats(type, 1), 1, ([bits]) => bits & (sign - 1n)),
  ];
}

/** Runs the laws on so many rows each, and describes each result that is wrong and that `excused` does not pass. */
export function findBreaches(
  laws: readonly Law[],
  rowCount: number,
  runner: Runner,
  excused: (law: Law, row: readonly bigint[], result: bigint) => boolean = () => false,
): string[] {
  const statements = laws.map((each) => ({ ...each, rows: fc.sample(each.row, rowCount) }));
  return runStatements(statements, runner).flatMap((results, index) => {
    const { ptx, rows, expected, float } = statements[index];
    const isNan = (bits: bigint): boolean =>
      float !== undefined && exact.isExactNan(exact.decode(LAYOUTS[float], bits));
    return rows
      .map((row, at) => ({ row, result: results[at], wanted: expected(row) }))
      .filter(
        ({ row, result, wanted }) =>
          result !== wanted && !(isNan(result) && isNan(wanted)) && !excused(laws[index], row, result),
      )
      .slice(0, 2)
      .map(
        ({ row, result, wanted }) =>
          `${ptx} of ${row.map((bits) => bits.toString(16)).join(' ')} gave ${result.toString(16)}, not ${wanted.toString(16)}`,
      );
  });
}
