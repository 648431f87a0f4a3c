// What every device that goes through our compiler does with a refusal.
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
