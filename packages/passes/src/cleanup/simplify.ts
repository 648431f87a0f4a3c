// Applies the IR's folding rules to code whose operands were not known when it was built.

import { fold, type IrFunction, type IrModule, isComputation, rewriteInstructions } from '@ptx2spirv/ir';
import { simplifyControlFlow } from './simplify-control-flow.js';

/** Folds constants and identities, and tidies the control flow that this decides. */
export function simplify(module: IrModule): void {
  for (const owner of module.functions.values()) simplifyFunction(module, owner);
}

/** `simplify` for one function. */
export function simplifyFunction(module: IrModule, owner: IrFunction): void {
  foldInstructions(module, owner);
  // Going on until nothing changes could take a round for each block, and gains little.
  if (simplifyControlFlow(owner)) foldInstructions(module, owner);
}

function foldInstructions(module: IrModule, owner: IrFunction): void {
  rewriteInstructions(module, owner, ({ operation, type, operands }, builder) =>
    isComputation(operation) ? fold(builder, operation, type, operands) : undefined,
  );
}
