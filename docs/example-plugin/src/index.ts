// A plugin is a module whose default export is a list of declarations. They are tried ahead of the built-in ones.

import { bitWidthOf, type InstructionDeclaration, instruction } from '@ptx2spirv/instructions';
import type { Value } from '@ptx2spirv/ir';

const instructions: readonly InstructionDeclaration[] = [
  // A new instruction, which reverses the order of a value's bytes.
  instruction('bswap.type d, a', {
    type: ['b16', 'b32', 'b64'],
    lower: (builder, { a }, { type }) => {
      const bytes: Value[] = [];
      for (let bit = 0; bit < bitWidthOf(type); bit += 8) bytes.push(builder.slice(a, bit, 'i8'));
      return builder.concatenate(bytes.reverse());
    },
  }),

  // A replacement: the built-in `brkpt` fails the launch, and this one runs on.
  instruction('brkpt', { lower: () => {} }),
];

export default instructions;
