// Every shape, type and layout of wmma against a plain matrix product. wmma is made of mma, so this covers that too.

import { encodeFloat } from '@ptx2spirv/ir';
import fc from 'fast-check';
import { expect } from 'vitest';
import { deviceTests, loadKernel } from '../../../tools/testing/devices.js';

const testOnDevices = deviceTests();

type Layout = 'row' | 'col';

interface Matrix {
  type: string;
  rows: number;
  columns: number;
  layout: Layout;
  /** Its place in the buffer, in bytes. */
  start: number;
}

const bitsOf = (type: string) => Number(type.replace(/\D/g, ''));
const strideOf = ({ type }: Matrix) => (bitsOf(type) < 8 ? 256 : 48);

function encode(type: string, value: number) {
  if (type === 'bf16') return BigInt(encodeFloat('f32', value)) >> 16n;
  if (type === 'f16' || type === 'f32' || type === 'f64') return BigInt(encodeFloat(type, value));
  return type === 'tf32' ? BigInt(encodeFloat('f32', value)) : BigInt.asUintN(bitsOf(type), BigInt(value));
}

function write(bytes: Uint8Array, matrix: Matrix, valueAt: (row: number, column: number) => number) {
  const { type, rows, columns, layout, start } = matrix;
  for (let index = 0; index < rows * columns; index++) {
    const [row, column] = [index % rows, Math.floor(index / rows)];
    const bit = (layout === 'row' ? row * strideOf(matrix) + column : column * strideOf(matrix) + row) * bitsOf(type);
    let bits = encode(type, valueAt(row, column)) << BigInt(bit & 7);
    for (let at = start + (bit >> 3); bits > 0n; bits >>= 8n) bytes[at++] |= Number(bits & 255n);
  }
}

function registers(matrix: Matrix, role: string) {
  const { type, rows, columns } = matrix;
  const count = role < 'c' && type === 'f16' ? 8 : (rows * columns * Math.min(bitsOf(type), 32)) / 1024;
  return `{${Array.from({ length: count }, (_, index) => `${role}${index}`).join()}}`;
}

const DEPTH_16 = ['m16n16k16', 'm32n8k16', 'm8n32k16'];

// The shapes, the types of A and B, C and D, and the instruction's modifiers for those types.
const PRODUCTS: [string[], string, string, string, string][] = [
  [DEPTH_16, 'f16', 'f16', 'f32', 'f32.f16'],
  [DEPTH_16, 'f16', 'f32', 'f16', 'f16.f32'],
  [DEPTH_16, 'bf16', 'f32', 'f32', 'f32.bf16.bf16.f32'],
  [DEPTH_16, 's8', 's32', 's32', 's32.s8.s8.s32'],
  [['m16n16k16'], 's8', 's32', 's32', 's32.s8.s8.s32.satfinite'],
  [['m16n16k8'], 'tf32', 'f32', 'f32', 'f32.tf32.tf32.f32'],
  [['m8n8k4'], 'f64', 'f64', 'f64', 'rz.f64.f64.f64.f64'],
  [['m8n8k32'], 's4', 's32', 's32', 's32.s4.s4.s32'],
  [['m8n8k32'], 'u4', 's32', 's32', 's32.u4.u4.s32'],
  [['m8n8k128'], 'b1', 's32', 's32', 's32.b1.b1.s32.and.popc'],
];

for (const [shapes, factorType, cType, dType, modifiers] of PRODUCTS) {
  for (const shape of shapes) {
    const [m, n, k] = shape.slice(1).split(/[nk]/).map(Number);
    const saturates = modifiers.endsWith('satfinite');
    const layout = fc.constantFrom<Layout>('row', 'col');
    const layouts =
      bitsOf(factorType) < 8 ? [fc.constant<Layout>('row'), fc.constant<Layout>('col')] : [layout, layout];
    const [min, max] = factorType === 'b1' ? [0, 1] : factorType === 'u4' ? [0, 15] : [-8, 7];
    const values = fc.noBias(fc.array(fc.integer({ min, max }), { minLength: 509, maxLength: 509 }));

    testOnDevices(
      `wmma.${shape}.${modifiers}`,
      (device) => {
        const property = fc.property(fc.tuple(...layouts, layout, layout), values, (chosen, pool) => {
          const a = { type: factorType, rows: m, columns: k, layout: chosen[0], start: 0 };
          const b = { type: factorType, rows: k, columns: n, layout: chosen[1], start: 8192 };
          const c = { type: cType, rows: m, columns: n, layout: chosen[2], start: 16384 };
          const d = { type: dType, rows: m, columns: n, layout: chosen[3], start: 24576 };
          const [aAt, bAt, small] = [3, 5, 7].map(
            (step) => (row: number, column: number) => pool[(step * (131 * row + column)) % pool.length],
          );
          const cAt = (row: number, column: number) =>
            small(row, column) + (saturates ? (-1) ** row * (2 ** 31 - 9) : 0);
          const data = new Uint8Array(32768);
          write(data, a, aAt);
          write(data, b, bAt);
          write(data, c, cAt);
          const expected = data.slice();
          write(expected, d, (row, column) => {
            let sum = cAt(row, column);
            for (let depth = 0; depth < k; depth++) sum += aAt(row, depth) * bAt(depth, column);
            return Math.min(Math.max(sum, -(2 ** 31)), 2 ** 31 - 1);
          });

          const [aList, bList, cList] = [registers(a, 'a'), registers(b, 'b'), registers(c, 'c')];
          const access = (matrix: Matrix) => `sync.aligned.${matrix.layout}.${shape}.${matrix.type}`;
          const load = (role: string, matrix: Matrix, list: string) =>
            `wmma.load.${role}.${access(matrix)} ${list}, [%data+${matrix.start}], ${strideOf(matrix)};`;
          const dList = registers(d, 'd');
          const run = loadKernel(
            device,
            `.reg .b${factorType === 'f64' ? 64 : 32} a<8>, b<8>, c<8>, d<8>;
            ${load('a', a, aList)} ${load('b', b, bList)} ${load('c', c, cList)}
            wmma.mma.sync.aligned.${a.layout}.${b.layout}.${shape}.${modifiers} ${dList}, ${aList}, ${bList}, ${cList};
            wmma.store.d.${access(d)} [%data+${d.start}], ${dList}, ${strideOf(d)};`,
          );
          expect(Buffer.compare(run(32, data), expected)).toBe(0);
        });
        fc.assert(property, { numRuns: 4, endOnFailure: true });
      },
      ['interpreter'],
    );
  }
}
