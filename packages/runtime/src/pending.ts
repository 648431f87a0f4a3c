// Stands in for the parts of the compiler that have not landed. Until they do, only `loadSpirv` loads a module.
import type { DeviceProfile, Diagnostic, LaunchDescription, Target } from '@ptx2spirv/compiler';

export interface CompileOptions {
  readonly target?: Target;
  readonly profile?: DeviceProfile;
  readonly kernels?: readonly string[];
}

export function compile(
  _source: string | Uint8Array,
  _options: CompileOptions,
): { words?: Uint32Array; description?: LaunchDescription; diagnostics: Diagnostic[] } {
  throw new Error('the compiler has no pipeline yet');
}

export function decodeSource(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

export function readOutput(_buffer: Uint8Array): { text: Uint8Array; assertions: string[] } {
  throw new Error('the output buffer has no format yet');
}
