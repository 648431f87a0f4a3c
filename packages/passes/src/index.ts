export { removeDeadCode } from './cleanup/remove-dead-code.js';
export type { FloatKind, FloatOptions, FloatSupport } from './floats/device.js';
export { legaliseFloats } from './floats/legalise-floats.js';
export { makeReducible } from './control/make-reducible.js';
export { structureControlFlow } from './control/structure-control-flow.js';
export { inferAddressSpaces } from './memory/infer-address-spaces.js';
export { layOutData } from './memory/lay-out-data.js';
export { layOutFrames } from './memory/lay-out-frames.js';
export { layOutShared } from './memory/lay-out-shared.js';
export { splitFrames } from './memory/split-frames.js';
export { buildSsa } from './ssa/build-ssa.js';
export type { SpecialRegisterNames } from './source/names/environment.js';
export { type ResolveNamesOptions, type ResolveNamesResult, resolveNames } from './source/resolve-names.js';
export { simplify } from './cleanup/simplify.js';
export type { SynchronisationOptions } from './synchronisation/choose-form.js';
export { type GeneralFormNote, lowerSynchronisation } from './synchronisation/lower-synchronisation.js';
export { type LoweringOptions, type LoweringResult, lowerToIr } from './source/lower-to-ir.js';
export { mapArgumentTypes } from './source/map-argument-types.js';
export { type MatchOptions, matchInstructions } from './source/match-instructions.js';
export type {
  ConditionalBranch,
  MatchedInstruction,
  MatchedModule,
  MatchedStatement,
} from './source/matched-module.js';
export { normalisePredicates } from './source/normalise-predicates.js';
export { printMatched } from './source/print-matched.js';
export type * from './source/typed-arguments.js';
export { fitAccesses, type MemoryReach } from './device/fit-accesses.js';
export { expandMissingOperations, type NativeOperations } from './device/expand-missing-operations.js';
export { lowerReports } from './calls/lower-reports.js';
export { lowerStack, type StackOptions } from './calls/lower-stack.js';
export { propagateExits } from './calls/propagate-exits.js';
export { removeRecursion } from './calls/remove-recursion.js';
export { resolveIndirectCalls } from './calls/resolve-indirect-calls.js';
export { markSpinLoops } from './synchronisation/mark-spin-loops.js';
export { limitFanning } from './control/limit-fanning.js';
export { recomputePeeks } from './synchronisation/recompute-peeks.js';
export { keepLockStep } from './synchronisation/keep-lock-step.js';
export { type CopyOptions, overlapCopies } from './memory/overlap-copies.js';
export { exposeAlignment } from './memory/expose-alignment.js';
export { closeBarrierLoops } from './synchronisation/close-barrier-loops.js';
export { widenCarriedTruths } from './control/widen-carried-truths.js';
