// The tokens of PTX. The table generator checks the grammar's symbols against these lists.

import type { DeclaredType, Linkage, StateSpace } from '@ptx2spirv/ast';

/** Tokens with many spellings. Those with one are numbered after them, in the order of {@link SPELLINGS}. */
export enum Token {
  END,
  /** Text that is no token. The lexer's value is the diagnostic. */
  INVALID,
  UNPARSED,
  UNPARSED_HEAD,
  NAME,
  /** A word after a dot that is no keyword: a selector, or a section's name. */
  DOT_NAME,
  MNEMONIC,
  INTEGER,
  FLOAT,
  FLOAT32,
  STRING,
  DWARF_LINE,
  LINKAGE,
  SPACE,
  TYPE,
  OPAQUE_TYPE,
  /** `.s64` or `.u64`, straight after an opening bracket. */
  CAST,
  VECTOR,
  FUNCTION_DIRECTIVE,
  FIRST_SPELLING,
}

// biome-ignore format: grouped by kind
export const SPELLINGS: readonly string[] = [
  ';', ',', ':', '=', '(', ')', '[', ']', '{', '}', '@', '_',
  '+', '-', '*', '/', '%', '!', '~', '?', '&', '^', '|', '<', '>', '<<', '>>', '<=', '>=', '==', '!=', '&&', '||',
  '.version', '.target', '.address_size', '.file', '.loc', '.section', '.pragma', '.alias', '.entry', '.func',
  '.align', '.attribute', '.managed', '.unified', '.ptr', '.branchtargets', '.calltargets', '.callprototype',
  'function_name', 'inlined_at',
];

export const TOKEN_COUNT: number = Token.FIRST_SPELLING + SPELLINGS.length;

const LINKAGES: readonly Linkage[] = ['extern', 'visible', 'weak', 'common'];
const SPACES: readonly StateSpace[] = ['reg', 'const', 'global', 'local', 'param', 'shared', 'tex'];
// biome-ignore format: one line for each family
const TYPES: readonly DeclaredType[] = [
  'b8', 'b16', 'b32', 'b64', 'b128',
  'u8', 'u16', 'u32', 'u64',
  's8', 's16', 's32', 's64',
  'f16', 'f16x2', 'f32', 'f64',
  'pred',
];
const OPAQUE_TYPES: readonly DeclaredType[] = ['texref', 'samplerref', 'surfref'];
// biome-ignore format: kernels, clusters, then functions
const FUNCTION_DIRECTIVES: readonly string[] = [
  'maxntid', 'reqntid', 'maxnreg', 'minnctapersm', 'maxnctapersm',
  'reqnctapercluster', 'explicitcluster', 'maxclusterrank', 'blocksareclusters',
  'noreturn', 'abi_preserve', 'abi_preserve_control',
];

/** A word that starts with a dot, and what the grammar's actions get for it. */
export interface Keyword {
  readonly token: number;
  readonly value: string | number;
}

/** The number of a token that has one spelling. */
export function tokenOf(spelling: string): number {
  return Token.FIRST_SPELLING + SPELLINGS.indexOf(spelling);
}

/** Every keyword that starts with a dot, by its spelling. */
export function dottedKeywords(): Map<string, Keyword> {
  const keywords = new Map<string, Keyword>();
  const add = (token: Token, names: readonly string[]): void => {
    for (const name of names) keywords.set(`.${name}`, { token, value: name });
  };
  for (const spelling of SPELLINGS) if (spelling.startsWith('.')) add(tokenOf(spelling), [spelling.slice(1)]);
  add(Token.LINKAGE, LINKAGES);
  add(Token.SPACE, SPACES);
  add(Token.TYPE, TYPES);
  add(Token.OPAQUE_TYPE, OPAQUE_TYPES);
  add(Token.FUNCTION_DIRECTIVE, FUNCTION_DIRECTIVES);
  for (const length of [2, 4]) keywords.set(`.v${length}`, { token: Token.VECTOR, value: length });
  return keywords;
}
