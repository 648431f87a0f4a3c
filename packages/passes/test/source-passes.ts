// Runs the passes from text to IR on a few lines of PTX.

import { lineIndex } from '@ptx2spirv/ast';
import { specialRegisters } from '@ptx2spirv/instructions';
import { parse } from '@ptx2spirv/parser';
import {
  type LoweringOptions,
  lowerToIr,
  mapArgumentTypes,
  matchInstructions,
  normalisePredicates,
  resolveNames,
} from '@ptx2spirv/passes';
import { expect } from 'vitest';

export const HEADER = '.version 8.0\n.target sm_80\n.address_size 64\n';

/** A kernel that has a register named after each common type, and a few variables and functions to name. */
export function kernelWith(body: string): string {
  const registers = ['pred', 'b16', 'b32', 'b64', 'u32', 's32', 'u64', 'f16', 'f32', 'f64'];
  return `${HEADER}.global .u32 table[4]; .shared .u32 tile[4]; .const .u32 limit;
    .func (.param .b32 r) one(.param .b32 a) {} .func blob(.param .align 4 .b8 a[8]) {}
    .entry main(.param .u64 data) {
      ${registers.map((type) => `.reg .${type} ${type};`).join(' ')} .reg .v2 .b32 pair; .reg .pred other;
      ${body}
    }`;
}

export function match(source: string) {
  const parsed = parse(source);
  const resolved = resolveNames(parsed.module, { specialRegisters });
  expect([...parsed.diagnostics, ...resolved.diagnostics]).toEqual([]);
  return matchInstructions(resolved.module);
}

export function lower(source: string, options: Partial<LoweringOptions> = {}) {
  const { module, diagnostics } = match(source);
  expect(diagnostics).toEqual([]);
  const lines = lineIndex(source);
  const typed = mapArgumentTypes(normalisePredicates(module));
  return lowerToIr(typed, { lineOf: (offset) => lines.lineOf(offset), ...options });
}
