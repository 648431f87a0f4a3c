// The stages that decide whether a source is valid PTX. Each runs even if an earlier one found
// mistakes, so that one run reports them all.

import {
  collateDiagnostics,
  type Diagnostic,
  decodeSource,
  type LineIndex,
  lineIndex,
  type Module,
  print,
} from '@ptx2spirv/ast';
import { specialRegisters } from '@ptx2spirv/instructions';
import { parse } from '@ptx2spirv/parser';
import { type MatchedModule, matchInstructions, printMatched, resolveNames } from '@ptx2spirv/passes';
import type { CheckOptions } from './options.js';

/** A source whose instructions have been matched with their forms. */
export interface Analysis {
  readonly lines: LineIndex;
  readonly syntax: Module;
  readonly matched: MatchedModule;
  readonly diagnostics: readonly Diagnostic[];
}

/** What {@link check} gives. */
export interface CheckResult {
  /** The source is valid PTX if none of these is an error. */
  readonly diagnostics: readonly Diagnostic[];
}

/** Says whether a source is valid PTX, whether or not it could be translated. */
export function check(source: string | Uint8Array, options: CheckOptions = {}): CheckResult {
  const { syntax, diagnostics } = analyse(source, options);
  return {
    diagnostics: collateDiagnostics(
      diagnostics.filter(({ kind }) => kind === 'invalid'),
      syntax,
    ),
  };
}

/** Parses a source, resolves its names and matches its instructions. */
export function analyse(source: string | Uint8Array, { instructions, afterPass }: CheckOptions): Analysis {
  const text = typeof source === 'string' ? source : decodeSource(source);
  const parsed = parse(text);
  afterPass?.('parse', () => print(parsed.module));
  const resolved = resolveNames(parsed.module, { specialRegisters });
  afterPass?.('resolve-names', () => print(parsed.module));
  const matched = matchInstructions(resolved.module, { instructions });
  afterPass?.('match-instructions', () => printMatched(matched.module));
  const diagnostics = [parsed, resolved, matched].flatMap((stage) => stage.diagnostics);
  return { lines: lineIndex(text), syntax: parsed.module, matched: matched.module, diagnostics };
}

/** Whether any of these diagnostics stops a compilation. */
export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === 'error');
}
