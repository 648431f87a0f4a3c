// Every instruction of the PTX manual, family by family.

import { transfers } from './control/transfers.js';
import type { InstructionDeclaration } from './forms/declaration.js';
import { addressConversions } from './memory/addresses.js';
import { hints } from './memory/hints.js';
import { loads } from './memory/loads.js';
import { moves } from './memory/moves.js';
import { stackInstructions } from './memory/stack.js';
import { stores } from './memory/stores.js';

/** The declarations of all of PTX's instructions. */
export const builtInInstructions: readonly InstructionDeclaration[] = [
  // Data movement and control flow.
  ...moves,
  ...loads,
  ...stores,
  ...addressConversions,
  ...stackInstructions,
  ...hints,
  ...transfers,

  // One thread's computations.

  // Threads working together.
];
