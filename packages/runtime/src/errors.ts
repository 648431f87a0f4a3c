// The one error that the runtime throws on purpose.
import type { Diagnostic } from '@ptx2spirv/compiler';

/**
 * What went wrong.
 *
 * - `no-device`: nothing matches the selector.
 * - `no-file`: a launch file, or a file that it names, cannot be read.
 * - `invalid`: the PTX, the launch file or the arguments of a call are wrong.
 * - `unsupported`: they are right, but the compiler or this device cannot run them.
 * - `fault`: a kernel trapped, failed an assertion, overflowed its stack or made a bad access.
 * - `out-of-memory`, `device-lost`, `driver`: the driver refused a call.
 */
export type RuntimeErrorCode =
  'no-device' | 'no-file' | 'invalid' | 'unsupported' | 'fault' | 'out-of-memory' | 'device-lost' | 'driver';

/** The place in a file that an error is about. Lines and columns count from 1. */
export interface ErrorPlace {
  /** Absent for a place in the module's PTX. */
  readonly file?: string;
  readonly line: number;
  readonly column?: number;
}

/** A failure that the caller or its user can act on. */
export class RuntimeError extends Error {
  override readonly name: string = 'RuntimeError';
  readonly code: RuntimeErrorCode;
  readonly place: ErrorPlace | undefined;
  /** All that the compiler said, when it refused the PTX. */
  readonly diagnostics: readonly Diagnostic[];

  constructor(
    code: RuntimeErrorCode,
    message: string,
    details: { readonly place?: ErrorPlace; readonly diagnostics?: readonly Diagnostic[] } = {},
  ) {
    super(message);
    this.code = code;
    this.place = details.place;
    this.diagnostics = details.diagnostics ?? [];
  }
}
