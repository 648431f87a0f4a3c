// Accesses to a multimem address, which stands for memory on several devices at once. None is translated.

import { SCOPES } from '../memory/ordering.js';
import { OPERAND_TYPES } from '../atomics/operand-types.js';
import { BULK_REDUCTION } from '../copies/bulk-copies.js';
import type { DataType } from '../forms/data-types.js';
import { type InstructionDeclaration, instruction, type OperandRule } from '../forms/declaration.js';
import { BLACKWELL_TARGETS } from '../targets.js';

const unsupported: string = 'memory that spans several devices is not supported';

const INTEGERS: readonly string[] = ['b32', 'b64', 'u32', 'u64', 's32', 's64'];
const HALVES: readonly string[] = ['f16', 'f16x2', 'bf16', 'bf16x2'];
const EIGHT_BIT_FLOATS: readonly string[] = ['e5m2', 'e5m2x2', 'e5m2x4', 'e4m3', 'e4m3x2', 'e4m3x4'];

interface Element {
  readonly vec: string | undefined;
  readonly type: string;
}

function widthOfElement(type: string): number {
  const [, bits = '8', count = '1'] = /^(?:b?[bsuf](\d+)|e\dm\d)(?:x(\d))?$/.exec(type) ?? [];
  return Number(bits) * Number(count);
}

const DATA: OperandRule<Element> = {
  braces: ({ type }) => (INTEGERS.includes(type) || HALVES.includes(type) ? false : undefined),
  type: ({ type }) => (widthOfElement(type) === 8 ? 'b8' : (type as DataType)),
};

const MULTIMEM = {
  scope: SCOPES,
  vec: ['v2', 'v4', 'v8'],
  type: [...INTEGERS, ...HALVES, 'f32', 'f64', ...EIGHT_BIT_FLOATS],
  since: '8.1 sm_90',
  sinceWith: { ...Object.fromEntries(EIGHT_BIT_FLOATS.map((type) => [type, BLACKWELL_TARGETS])), 'acc::f32': '8.2' },
  operands: { d: DATA, b: DATA },
  check: ({ vec, type }: Element) => {
    if (vec !== undefined && (INTEGERS.includes(type) || type === 'f64')) return `\`.${type}\` cannot be a vector`;
    const bits = widthOfElement(type) * Number(vec?.slice(1) ?? 1);
    return bits >= 32 && bits <= 128 ? undefined : 'a multimem access is of 32, 64 or 128 bits';
  },
  unsupported,
} as const;

const SCOPED: Readonly<Record<string, readonly string[]>> = {
  relaxed: ['scope'],
  acquire: ['scope'],
  release: ['scope'],
  scope: ['relaxed', 'acquire', 'release'],
};

/** `multimem`. */
export const multimem: readonly InstructionDeclaration[] = [
  instruction('multimem.ld_reduce{.sem}{.scope}{.global}.op{.precision}{.vec}.type d<vec>, [a]', {
    ...MULTIMEM,
    sem: ['weak', 'relaxed', 'acquire'],
    op: ['add', 'min', 'max', 'and', 'or', 'xor'],
    precision: ['acc::f32', 'acc::f16'],
    name: 'multimem.ld_reduce',
    needs: { ...SCOPED, ...OPERAND_TYPES, precision: ['add'], 'acc::f32': HALVES, 'acc::f16': EIGHT_BIT_FLOATS },
  }),
  instruction('multimem.st{.sem}{.scope}{.global}{.vec}.type [a], b<vec>', {
    ...MULTIMEM,
    sem: ['weak', 'relaxed', 'release'],
    name: 'multimem.st',
    needs: SCOPED,
  }),
  instruction('multimem.red{.sem}{.scope}{.global}.op{.vec}.type [a], b<vec>', {
    ...MULTIMEM,
    sem: ['relaxed', 'release'],
    op: ['add', 'min', 'max', 'and', 'or', 'xor'],
    type: [...INTEGERS, ...HALVES, 'f32', 'f64'],
    name: 'multimem.red',
    needs: { ...SCOPED, ...OPERAND_TYPES, min: [...INTEGERS, 'vec'], max: [...INTEGERS, 'vec'] },
  }),
  instruction(
    'multimem.cp.async.bulk.global.shared::cta.bulk_group{.cp_mask} [to]:global, [from]:shared, size:u32{, mask:b16}',
    {
      name: 'multimem.cp.async.bulk',
      since: '9.1 sm_90',
      sinceWith: { cp_mask: 'sm_100' },
      operands: { mask: { present: ({ cp_mask }) => cp_mask } },
      unsupported,
    },
  ),
  instruction(
    'multimem.cp.reduce.async.bulk.global.shared::cta.bulk_group.op{.noftz}.type [to]:global, [from]:shared, size:u32',
    { ...BULK_REDUCTION, name: 'multimem.cp.reduce.async.bulk', since: '9.1 sm_90', unsupported },
  ),
];
