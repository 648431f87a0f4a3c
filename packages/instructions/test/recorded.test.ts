// The fixtures hold what an NVIDIA H100 or H200 computed: each row is the inputs' bits, `=`, and the result's.
import { readFileSync } from 'node:fs';
import { builtInInstructions } from '@ptx2spirv/instructions';
import { decodeFloat } from '@ptx2spirv/ir';
import { expect, test } from 'vitest';
import { driverTest } from '../../../tools/testing/drivers.js';
import { onDevice, onInterpreter, type Runner, runStatements } from '../../../tools/testing/statements.js';

interface Recording {
  ptx: string;
  inputs: string;
  result: string;
  others?: string;
  float?: 'f16' | 'bf16' | 'f32' | 'f64';
  ulp?: number;
  abs?: number;
  rel?: number;
  rows: string[];
}

const FAMILIES = ['integer', 'logic', 'float', 'half', 'compare', 'convert', 'video'];

function recordingsOf(family: string): Recording[] {
  return JSON.parse(readFileSync(new URL(`fixtures/recorded-${family}.json`, import.meta.url), 'utf8'));
}

function matches({ float, ulp = 0, abs = -1, rel = -1 }: Recording, result: bigint, wanted: bigint) {
  if (float === undefined) return result === wanted;
  const width = Number(float.slice(-2));
  return [0, width].every((shift) => {
    const bits = [result, wanted].map((word) => BigInt.asUintN(width, word >> BigInt(shift)));
    const [got, value] = bits.map((lane) =>
      float === 'bf16'
        ? decodeFloat('f32', Number(lane << 16n))
        : decodeFloat(float, float === 'f64' ? lane : Number(lane)),
    );
    if (!Number.isFinite(value)) return Object.is(got, value);
    const error = Math.abs(got - value);
    return Math.abs(Number(bits[0] - bits[1])) <= ulp || error <= abs || error / Math.abs(value) <= rel;
  });
}

function findDifferences(recordings: Recording[], runner: Runner) {
  const parse = (words: string) => words.split(' ').map((word) => BigInt(`0x${word}`));
  const statements = recordings.map((each) => ({ ...each, rows: each.rows.map((row) => parse(row.split(' = ')[0])) }));
  return runStatements(statements, runner).flatMap((results, index) => {
    const recording = recordings[index];
    return recording.rows.flatMap((row, at) =>
      matches(recording, results[at], parse(row.split(' = ')[1])[0])
        ? []
        : `${recording.ptx}: ${row}, not ${results[at].toString(16)}`,
    );
  });
}

test.each(FAMILIES)('the %s instructions give the recorded results', (family) => {
  expect(findDifferences(recordingsOf(family), onInterpreter())).toEqual([]);
});

driverTest('a driver gives the recorded results', () => {
  expect(findDifferences(FAMILIES.flatMap(recordingsOf), onDevice('opencl:pocl'))).toEqual([]);
});

test('every computational opcode has a recording', () => {
  const opcodes = builtInInstructions.map(({ opcode }) => opcode);
  const computational = opcodes.slice(opcodes.indexOf('add'), opcodes.lastIndexOf('vset4') + 1);
  const recorded = new Set(FAMILIES.flatMap(recordingsOf).flatMap(({ ptx }) => ptx.match(/\w+(?=\.)/g)));
  expect(computational.length).toBeGreaterThan(100);
  expect(computational.filter((opcode) => !recorded.has(opcode))).toEqual([]);
});
