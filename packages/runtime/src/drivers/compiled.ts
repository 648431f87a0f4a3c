// What the devices that run our compiler's output have in common: its refusals, its faults and what it prints.
import type { Diagnostic } from '@ptx2spirv/compiler';
import { RuntimeError } from '../errors.js';

export function refusal(diagnostics: readonly Diagnostic[]): RuntimeError {
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const first = errors.find(({ kind }) => kind === 'invalid') ?? errors[0];
  const others = errors.length > 1 ? ` (and ${errors.length - 1} more)` : '';
  return new RuntimeError(first.kind, `the PTX is ${first.kind}: ${first.message}${others}`, { diagnostics });
}

export function unresolvedImports(names: readonly string[]): RuntimeError {
  return new RuntimeError('invalid', `the module uses ${names.join(', ')}, which it declares but does not define`);
}

export function faultError(message: string, line: number): RuntimeError {
  return new RuntimeError('fault', message, { place: line > 0 ? { line } : undefined });
}

export function printOutput(
  { printed, dropped }: { readonly printed: Uint8Array; readonly dropped: boolean },
  print: (text: Uint8Array) => void,
): void {
  if (printed.length > 0) print(printed);
  if (dropped) print(Buffer.from('\n[the launch printed more than its output buffer holds, and the rest was lost]\n'));
}
