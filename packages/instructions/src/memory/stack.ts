// Memory that a function takes from its thread's stack while it runs.

import { type InstructionDeclaration, instruction } from '../forms/declaration.js';

const STACK_RULES = { type: ['u32', 'u64'], since: '7.3 sm_52' } as const;
const LEAST_ALIGNMENT: number = 8;

/** More than any stack holds, so that a size which needs 64 bits overflows the stack rather than wrapping. */
const LARGEST_REQUEST: number = 2 ** 30;

export const stackInstructions: readonly InstructionDeclaration[] = [
  instruction('alloca.type d, size{, #alignment}', {
    ...STACK_RULES,
    operands: { alignment: { values: () => Array.from({ length: 24 }, (_, power) => 2 ** power) } },
    lower: (builder, { size, alignment = LEAST_ALIGNMENT }, { type }) => {
      const bytes = builder.resize(builder.binary('minimumUnsigned', size, LARGEST_REQUEST), 'i32');
      const address = builder.append('allocate', 'i32', [bytes], Math.max(alignment, LEAST_ALIGNMENT));
      return builder.resize(address, type === 'u64' ? 'i64' : 'i32');
    },
  }),

  instruction('stacksave.type d', {
    ...STACK_RULES,
    lower: (builder, _operands, { type }) =>
      builder.resize(builder.append('saveStack', 'i32', [], undefined), type === 'u64' ? 'i64' : 'i32'),
  }),

  instruction('stackrestore.type a', {
    ...STACK_RULES,
    operands: { a: { registerOnly: true } },
    lower: (builder, { a }) => {
      builder.append('restoreStack', 'void', [builder.resize(a, 'i32')], undefined);
    },
  }),
];
