// Every instruction of the PTX manual, family by family.

import { transfers } from './control/transfers.js';
import type { InstructionDeclaration } from './forms/declaration.js';

/** The declarations of all of PTX's instructions. */
export const builtInInstructions: readonly InstructionDeclaration[] = [
  // Data movement and control flow.
  ...transfers,

  // One thread's computations.

  // Threads working together.
];
