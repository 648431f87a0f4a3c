// How much the parser takes. Each limit is far above what compilers write, and passing one is a quick, clear error.

/** The parser's limits. */
export const PARSER_LIMITS: {
  /** Characters in a module. */
  readonly sourceLength: number;
  /** Blocks, brackets and operators that are open at once. It keeps a recursive walk of the tree within the stack. */
  readonly nesting: number;
  /** Characters in a number. */
  readonly numberLength: number;
  /** Characters in a name, a mnemonic or a string. */
  readonly wordLength: number;
  /** Errors reported before the parser gives up. */
  readonly errors: number;
} = { sourceLength: 500_000_000, nesting: 1024, numberLength: 4096, wordLength: 1_048_576, errors: 100 };
