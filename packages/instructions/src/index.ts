export { builtInInstructions } from './built-in.js';
export { bitWidthOf, type DataType, irTypeOf, type OperandSpace } from './forms/data-types.js';
export { type InstructionDeclaration, instruction, type OperandRule, type Rules } from './forms/declaration.js';
export type { MnemonicProblem } from './forms/explain-mnemonic.js';
export type { Form, OperandShape } from './forms/form.js';
export { FormTable, type MnemonicMatch } from './forms/form-table.js';
export type { Address, ArgumentAddress, CallSite, LoweringContext, Result, Results } from './forms/lowering.js';
export { type ModifierSlot, modifierSlots } from './forms/pattern.js';
export { findShortfall, type Level, type Requirement, type Shortfall } from './forms/requirements.js';
