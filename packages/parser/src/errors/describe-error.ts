// Words for a token that the grammar refused: what was expected instead, and the likely slip.

import { type Diagnostic, didYouMean, invalid } from '@ptx2spirv/ast';
import type { Automaton } from '../grammar/automaton.js';
import type { Lexer } from '../lexer/lexer.js';
import { SPELLINGS, Token, tokenOf } from '../lexer/tokens.js';

const CLASS_NAMES: Readonly<Partial<Record<Token, string>>> = {
  [Token.NAME]: 'a name',
  [Token.DOT_NAME]: 'a section name such as `.debug_info`',
  [Token.MNEMONIC]: 'an instruction',
  [Token.INTEGER]: 'an integer',
  [Token.FLOAT]: 'a version such as `8.0`',
  [Token.STRING]: 'a string',
};

/** When one of these can come next, the tokens that merely extend what came before are not worth listing. */
const SEPARATORS: readonly string[] = [',', ';', ')', ']', '}', ':'];
const ONLY_IN_FUNCTIONS: readonly string[] = ['.loc', '@'];
const ONLY_OUTSIDE_FUNCTIONS: readonly string[] = ['.version', '.address_size', '.file', '.section', '.entry'];
/** What holds a value of each type that cannot be declared. */
const INSTRUCTION_TYPES: Readonly<Record<string, string>> = {
  '.bf16': '.b16',
  '.bf16x2': '.b32',
  '.tf32': '.b32',
  '.f32x2': '.b64',
};
const AFTER_A_LABEL: readonly string[] = ['.branchtargets', '.calltargets', '.callprototype'];

/** The diagnostic for the lexer's current token, which the automaton has refused. */
export function describeError(lexer: Lexer, automaton: Automaton): Diagnostic {
  if (lexer.token === Token.INVALID) return lexer.value as Diagnostic;
  const expected = new Set(automaton.expectedTokens());
  const { text } = lexer;
  const suggestion = didYouMean(text.startsWith('.') ? text : `.${text}`, keywordsAmong(expected, lexer));
  if (lexer.token === Token.DOT_NAME && (expected.has(Token.UNPARSED) || expected.has(Token.FUNCTION_DIRECTIVE))) {
    return invalid('unknown-directive', lexer, `unknown directive \`${text}\``, suggestion);
  }
  if (lexer.token === Token.DOT_NAME && expected.has(Token.TYPE) && !expected.has(tokenOf(','))) {
    const help = /^\.v\d+$/.test(text) ? 'a variable can be `.v2` or `.v4`' : (bitTypeHelp(text) ?? suggestion);
    return invalid('unknown-type', lexer, `\`${text}\` is not a type that can be declared`, help);
  }
  const atEnd = lexer.token === Token.END;
  const message = `expected ${describeExpected(expected)}, found ${atEnd ? 'the end of the file' : `\`${text}\``}`;
  // A line that stops short is at fault, rather than the statement on the next.
  const stopsShort = !isBetweenStatements(expected) && expected.size <= 2 && lexer.isOnLaterLineThan(automaton.end);
  const span = atEnd || stopsShort ? { start: automaton.end, end: automaton.end } : lexer;
  return invalid(
    'unexpected-token',
    span,
    message,
    hint(lexer, expected) ?? (text.length > 2 ? suggestion : undefined),
  );
}

function isBetweenStatements(expected: ReadonlySet<number>): boolean {
  return expected.has(Token.UNPARSED) && !expected.has(Token.FUNCTION_DIRECTIVE);
}

function keywordsAmong(expected: ReadonlySet<number>, lexer: Lexer): string[] {
  return [...lexer.keywords].filter(([, { token }]) => expected.has(token)).map(([spelling]) => spelling);
}

function bitTypeHelp(type: string): string | undefined {
  return Object.hasOwn(INSTRUCTION_TYPES, type)
    ? `only instructions have this type; declare a \`${INSTRUCTION_TYPES[type]}\``
    : undefined;
}

function describeExpected(expected: ReadonlySet<number>): string {
  const has = (spelling: string): boolean => expected.has(tokenOf(spelling));
  if (isBetweenStatements(expected)) {
    if (expected.has(Token.MNEMONIC)) return 'an instruction, a label or a declaration';
    return expected.has(Token.END) ? 'a directive' : 'data such as `.b8 1`, a label or `}`';
  }
  if (expected.has(Token.DOT_NAME) && expected.has(Token.INTEGER)) return 'an integer or a label';
  if (has('~')) return has('[') ? 'an operand' : expected.has(Token.NAME) ? 'a name or a constant' : 'a constant';
  if (expected.has(Token.FUNCTION_DIRECTIVE)) return has('{') ? 'a body in `{}` or `;`' : '`;`';
  if (expected.has(Token.OPAQUE_TYPE) && !expected.has(Token.NAME)) return 'a type such as `.b32`';
  if (has('.attribute') && has('.align')) return 'a state space such as `.global`';
  if (has('_') || (expected.has(Token.NAME) && has(';'))) return 'a name';
  const separators = SEPARATORS.filter(has).map((spelling) => `\`${spelling}\``);
  const nameOf = (token: Token): string => CLASS_NAMES[token] ?? `\`${SPELLINGS[token - Token.FIRST_SPELLING]}\``;
  const names = separators.length > 0 && !expected.has(Token.INTEGER) ? separators : [...expected].map(nameOf);
  return names.length > 1 ? `${names.slice(0, -1).join(', ')} or ${names.at(-1)}` : names[0];
}

function hint(lexer: Lexer, expected: ReadonlySet<number>): string | undefined {
  const { text, token } = lexer;
  const has = (spelling: string): boolean => expected.has(tokenOf(spelling));
  if (isBetweenStatements(expected)) {
    if (AFTER_A_LABEL.includes(text)) return `it needs a label, as in \`name: ${text}\``;
    if (token === Token.FUNCTION_DIRECTIVE) return "it belongs between a function's parameters and its body";
    if (ONLY_OUTSIDE_FUNCTIONS.includes(text)) return 'it belongs outside functions';
    if (text === ';') return 'remove it: PTX has no empty statement, and blocks and some directives end without one';
    const isCode = ONLY_IN_FUNCTIONS.includes(text) || token === Token.NAME;
    return isCode && expected.has(Token.END)
      ? "instructions, labels and `.loc` belong in a function's body"
      : undefined;
  }
  if (text === '-' && has('+')) return 'write a negative offset as `+-4`';
  if (token === Token.STRING && has('~')) return 'PTX has no string initialisers: list the bytes as numbers';
  if (token === Token.FLOAT32) return 'a `0f` literal cannot be part of an expression; its sign is its highest bit';
  if (token === Token.NAME && has('~') && !has('[')) return 'an offset or an expression must be constant';
  if (token === Token.NAME && text.startsWith('%') && has('%'))
    return 'put a comma between operands, or a space after the operator `%`';
  return undefined;
}
