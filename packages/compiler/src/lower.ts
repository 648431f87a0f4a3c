// From valid PTX to IR.

import { collateDiagnostics, type Diagnostic } from '@ptx2spirv/ast';
import { type IrModule, printModule } from '@ptx2spirv/ir';
import {
  buildSsa,
  type LoweringResult,
  lowerToIr,
  mapArgumentTypes,
  normalisePredicates,
  printMatched,
  simplify,
} from '@ptx2spirv/passes';
import { type Analysis, analyse, hasErrors } from './analyse.js';
import type { SelectionOptions } from './options.js';

/** What {@link compileToIr} gives. */
export interface IrResult {
  /** Absent if a diagnostic is an error. */
  readonly module?: IrModule;
  readonly diagnostics: readonly Diagnostic[];
}

/** Translates PTX to IR in SSA form that is fitted to no device. It is what the interpreter runs. */
export function compileToIr(source: string | Uint8Array, options: SelectionOptions = {}): IrResult {
  const analysis = analyse(source, options);
  const lowered = hasErrors(analysis.diagnostics) ? undefined : prepareLowering(analysis, options)(options.kernels);
  const diagnostics = collateDiagnostics(analysis.diagnostics.concat(lowered?.diagnostics ?? []), analysis.syntax);
  if (lowered === undefined || hasErrors(diagnostics)) return { diagnostics };
  const { module } = lowered;
  buildSsa(module);
  simplify(module);
  return { module, diagnostics };
}

/** Runs the passes over the whole source, and gives a function that lowers some of its kernels afresh each time. */
export function prepareLowering(
  { matched, lines }: Analysis,
  { afterPass, skipUnsupported }: SelectionOptions,
): (kernels: readonly string[] | undefined) => LoweringResult {
  const normalised = normalisePredicates(matched);
  afterPass?.('normalise-predicates', () => printMatched(normalised));
  const typed = mapArgumentTypes(normalised);
  afterPass?.('map-argument-types', () => printMatched(typed));
  return (kernels) => {
    const lowered = lowerToIr(typed, { lineOf: (offset) => lines.lineOf(offset), kernels, skipUnsupported });
    afterPass?.('lower-to-ir', () => printModule(lowered.module), lowered.module);
    return lowered;
  };
}
