/** Thrown where a valid program cannot be translated faithfully. */
export class UnsupportedError extends Error {
  override readonly name: string = 'UnsupportedError';
  /** The source line at fault, or 0. */
  readonly line: number;
  /** What the user can do about it. */
  readonly help: string | undefined;

  constructor(message: string, line: number, help?: string) {
    super(message);
    this.line = line;
    this.help = help;
  }
}
