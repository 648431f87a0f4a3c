// The command's exit statuses, and the error that carries one.
import type { Diagnostic } from '@ptx2spirv/compiler';
import type { Source } from './files.js';

export const EXIT = { done: 0, invalid: 1, usage: 2, unsupported: 3, bug: 70 } as const;

export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

const LEAST_GRAVE_FIRST: readonly ExitStatus[] = [EXIT.done, EXIT.unsupported, EXIT.invalid, EXIT.usage, EXIT.bug];

/** The status of a call in which several things went wrong. */
export function graver(a: ExitStatus, b: ExitStatus): ExitStatus {
  return LEAST_GRAVE_FIRST.indexOf(a) > LEAST_GRAVE_FIRST.indexOf(b) ? a : b;
}

export interface FailureDetails {
  /** A stable name for `--diagnostics json`. */
  readonly code: string;
  readonly source?: Source;
  readonly line?: number;
  readonly column?: number;
  readonly help?: string;
  /** What the compiler said about `source`. If there is any, it is shown in place of the message. */
  readonly diagnostics?: readonly Diagnostic[];
}

/** An error that is for the user to mend, and is no diagnostic of the compiler's. */
export class Failure extends Error {
  readonly status: ExitStatus;
  readonly details: FailureDetails;

  constructor(status: ExitStatus, message: string, details: FailureDetails) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

export function usageFailure(message: string, help?: string): Failure {
  return new Failure(EXIT.usage, message, { code: 'usage', help });
}

/** Whatever else is thrown is a bug of ours. */
export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const trace = error instanceof Error ? error.stack : String(error);
  const help = 'this is a bug in ptx2spirv; please report it with the input and the command';
  return new Failure(EXIT.bug, `internal error: ${trace}`, { code: 'internal-error', help });
}
