// D = A × B + C across a warp, for the shapes that are 8 or 16 rows by 8 columns. fragments.ts gives the layout.
//
// Each product is a helper function that loops, so that a kernel with hundreds of them stays quick to compile.

import type { Builder, Value } from '@ptx2spirv/ir';
import { ALL_LANES } from '../warps/lanes.js';
import { type Arithmetic, addProduct, joinRegisters, saturateSum, splitRegister } from './elements.js';
import { groupAndPlace, type Shape } from './fragments.js';

/** One product's sizes and arithmetic. */
export interface Product extends Shape, Arithmetic {}

/** The registers that this lane holds of each matrix. */
export interface Fragments {
  readonly a: readonly Value[];
  readonly b: readonly Value[];
  readonly c: readonly Value[];
}

/** Offers registers of 32 or 64 bits to the warp, and gives a way to read the one with an index from a lane. */
export function offerRegisters(builder: Builder, registers: readonly Value[]): (index: number, lane: Value) => Value {
  if (registers[0].type !== 'f64') {
    const offer = builder.share(
      ALL_LANES,
      registers.map((register) => builder.asInteger(register)),
    );
    return (index, lane) => builder.peek(offer, index, lane);
  }
  const words = registers.flatMap((register) => [0, 32].map((firstBit) => builder.slice(register, firstBit, 'i32')));
  const read = offerRegisters(builder, words);
  return (index, lane) =>
    builder.bitcast(builder.concatenate([read(2 * index, lane), read(2 * index + 1, lane)]), 'f64');
}

/** Calls the helper of a name, which `build` makes from its own copy of the fragments. */
export function callProduct(
  builder: Builder,
  name: string,
  { a, b, c }: Fragments,
  build: (builder: Builder, fragments: Fragments) => Value[],
  matrixProduct?: Product,
): Value[] {
  const split = (values: Value[]): Fragments => ({
    a: values.slice(0, a.length),
    b: values.slice(a.length, a.length + b.length),
    c: values.slice(a.length + b.length),
  });
  const options = matrixProduct === undefined ? { pure: false } : { pure: false, matrixProduct };
  return builder.helper(name, [...a, ...b, ...c], (inner, values) => build(inner, split(values)), options);
}

function multiplyTiles(builder: Builder, product: Product, { a, b, c }: Fragments): Value[] {
  const read = offerRegisters(builder, [...a, ...b]);
  const starts = c.flatMap((register) => splitRegister(builder, register, product.c));
  const sums = starts.map((start) => builder.register(start));
  const [group, place] = groupAndPlace(builder);
  const rowCount = product.m / 8;
  // B has one tile for each step in depth, and A has one for each eight rows of that step.
  for (let step = 0; step < b.length; step++) {
    builder.repeat(4, (holder) => {
      const rowLane = builder.add(builder.shiftLeft(group, 2), holder);
      const columnLane = builder.add(builder.shiftLeft(place, 3), holder);
      const rows = Array.from({ length: rowCount }, (_, row) =>
        splitRegister(builder, read(step * rowCount + row, rowLane), product.a),
      );
      const columns = [0, 4].map((offset) =>
        splitRegister(builder, read(a.length + step, builder.add(columnLane, offset)), product.b),
      );
      for (const [index, sum] of sums.entries()) {
        const column = columns[index & 1];
        const add = (total: Value, left: Value, depth: number): Value =>
          addProduct(builder, product, total, left, column[depth]);
        builder.set(sum, rows[index >> 1].reduce(add, builder.get(sum)));
      }
    });
  }
  const totals = sums.map((sum, index) =>
    product.saturates ? saturateSum(builder, starts[index], builder.get(sum)) : builder.get(sum),
  );
  return joinRegisters(builder, totals, product.d);
}

/** This lane's registers of D. */
export function multiply(builder: Builder, product: Product, fragments: Fragments): Value[] {
  const { m, n, k, a, b, c, d, rounding = 'rn', bitOperation, saturates } = product;
  const variant = saturates ? 'satfinite' : (bitOperation ?? (rounding === 'rn' ? undefined : rounding));
  const name = `mma.m${m}n${n}k${k}.${d}.${a}.${b}.${c}`;
  const build = (inner: Builder, own: Fragments): Value[] => multiplyTiles(inner, product, own);
  // A device's matrix unit can stand in for the plain product only.
  return variant === undefined
    ? callProduct(builder, name, fragments, build, { m, n, k, a, b, c, d })
    : callProduct(builder, `${name}.${variant}`, fragments, build);
}
