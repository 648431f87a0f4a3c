// Turns a grammar file into the TypeScript of its LALR(1) table and actions. syntax-cli builds the table, but it
// takes conflicts and misspelt symbols in silence, so both are looked for here.

import syntax from 'syntax-cli';
import { SPELLINGS, TOKEN_COUNT, Token } from '../../packages/parser/src/lexer/tokens.js';

interface Rule {
  readonly symbol: string;
  readonly parts: readonly string[];
  /** `undefined` for a rule that passes on the value of its only part. */
  readonly action: string | undefined;
}

const TYPE_LINE: RegExp = /^%type <(.+)> (.+)$/gm;
const ACCEPT: number = 0x7fff;
/** The types in `%type` lines that come from build.ts. All others are the syntax tree's. */
const BUILD_TYPES: readonly string[] = ['Mnemonic', 'Qualifier', 'SectionLine', 'Storage'];

/** Throws if the grammar has a conflict, or a symbol that is neither a token nor defined by a rule. */
export function buildTable(grammarText: string): string {
  const types = new Map<string, string>();
  for (const [, type, symbols] of grammarText.matchAll(TYPE_LINE))
    for (const symbol of symbols.split(' ')) types.set(symbol, type);
  // syntax-cli reads this global, which only its own command sets.
  Object.assign(globalThis, { globalOptions: { output: 'ts' } });
  const grammar = syntax.Grammar.fromString(grammarText.replace(TYPE_LINE, ''), { mode: 'LALR1' });
  const rules = grammar.getProductions().map((production): Rule => {
    const action = production.getOriginalSemanticAction()?.trim();
    const parts = production.isEpsilon() ? [] : production.getRHS().map((part) => part.getSymbol());
    return { symbol: production.getLHS().getSymbol(), parts, action: action === '$$ = $1' ? undefined : action };
  });

  const tokens = Array.from({ length: TOKEN_COUNT }, (_, token) =>
    token < Token.FIRST_SPELLING ? Token[token] : `'${SPELLINGS[token - Token.FIRST_SPELLING]}'`,
  );
  const symbols = ['$', ...tokens.slice(1), ...grammar.getNonTerminals().map((symbol) => symbol.getSymbol())];
  for (const rule of rules) {
    const unknown = rule.parts.find((part) => !symbols.includes(part));
    if (unknown !== undefined) throw new Error(`${unknown} is neither a token nor a rule, in ${describeRule(rule)}`);
  }

  const table = new syntax.LRParsingTable({ grammar });
  for (const conflicts of Object.values(table.getConflictsData())) {
    for (const [token, { conflict, resolved }] of Object.entries(conflicts)) {
      const choices = conflict
        .split('/')
        .map((move) => (move[0] === 's' ? 'shift' : describeRule(rules[Number(move.slice(1))])));
      if (resolved === false) throw new Error(`the grammar has a conflict at ${token}: ${choices.join(', or ')}`);
    }
  }
  const rows = Object.values(table.get()).map((row) =>
    Object.entries(row).flatMap(([symbol, move]) => [symbols.indexOf(symbol), encodeMove(move)]),
  );

  const treeTypes = new Set([...types.values()].flatMap((type) => type.match(/\b[A-Z]\w+/g) ?? []));
  for (const type of BUILD_TYPES) treeTypes.delete(type);
  return `// Generated from ptx.y by tools/grammar/generate.ts. Do not edit.

import type { ${[...treeTypes].sort().join(', ')} } from '@ptx2spirv/ast';
import type { ${BUILD_TYPES.join(', ')} } from './build.js';
import * as build from './build.js';

export const SYMBOL_COUNT: number = ${symbols.length};
export const ACCEPT: number = ${ACCEPT};
export const RULE_LENGTHS: readonly number[] = [${rules.map((rule) => rule.parts.length).join()}];
export const RULE_SYMBOLS: readonly number[] = [${rules.map((rule) => symbols.indexOf(rule.symbol)).join()}];

/** For each state, pairs of a symbol and a move: a state to go to, or the negated number of a rule. */
export const ROWS: readonly (readonly number[])[] = [
${rows.map((row) => `[${row.join()}],`).join('\n')}
];

/** Gives the value of a rule whose parts are on the stacks from \`base\` up. */
type Action = (values: unknown[], base: number, start: number, end: number, starts: Int32Array, source: string) => unknown;

/** By rule. One that has no action passes on the value of its only part. */
export const ACTIONS: readonly (Action | undefined)[] = [
${rules.map((rule) => `  // ${describeRule(rule)}\n  ${writeAction(rule, types)},\n`).join('')}];
`;
}

function describeRule({ symbol, parts }: Rule): string {
  return `${symbol} : ${parts.join(' ')}`;
}

function encodeMove(move: string | number): number {
  if (typeof move === 'number') return move;
  if (move === 'acc') return ACCEPT;
  return Number(move.slice(1)) * (move[0] === 's' ? 1 : -1);
}

/**
 * A function for each rule, because one large switch is compiled afresh whenever a rule is used for the first time.
 * The casts are checked from the other side: each action must satisfy its own `%type`.
 */
function writeAction(rule: Rule, types: ReadonlyMap<string, string>): string {
  if (rule.action === undefined) {
    if (rule.parts.length !== 1) throw new Error(`${describeRule(rule)} needs an action`);
    return 'undefined';
  }
  const typeOf = (symbol: string): string => {
    const type = types.get(symbol);
    if (type === undefined) throw new Error(`${symbol} needs a %type, for ${describeRule(rule)}`);
    return type;
  };
  const code = rule.action.replace(/([$@])(\d)/g, (_, sigil: string, digit: string) => {
    const index = digit === '1' ? 'base' : `base + ${Number(digit) - 1}`;
    return sigil === '@' ? `starts[${index}]` : `(values[${index}] as ${typeOf(rule.parts[Number(digit) - 1])})`;
  });
  const parameters = ['values', 'base', 'start', 'end', 'starts', 'source'].map((name) =>
    new RegExp(`(?<![.\\w])${name}\\b(?!:)`).test(code) ? name : `_${name}`,
  );
  const used = parameters.slice(0, parameters.findLastIndex((name) => !name.startsWith('_')) + 1);
  return `(${used.join(', ')}) => (${code}) satisfies ${typeOf(rule.symbol)}`;
}
