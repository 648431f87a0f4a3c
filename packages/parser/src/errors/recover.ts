// Recovery from a syntax error, so that one run reports each independent mistake and nothing that follows from one.
// A forgotten `;` or `}` is put in. Otherwise the whole statement is skipped, and becomes one UNPARSED token.

import { type Diagnostic, invalid, type Span, type Unparsed } from '@ptx2spirv/ast';
import type { Automaton } from '../grammar/automaton.js';
import type { Lexer } from '../lexer/lexer.js';
import { Token, tokenOf } from '../lexer/tokens.js';
import { describeError } from './describe-error.js';
import { skipStatement } from './skip-statement.js';

/** Reports the token that `automaton` has refused, and leaves both ready to go on. */
export function recover(lexer: Lexer, automaton: Automaton, diagnostics: Diagnostic[]): void {
  const lastEnd = { start: automaton.end, end: automaton.end };
  if (lacksSemicolon(lexer, automaton)) {
    diagnostics.push(invalid('missing-semicolon', lastEnd, 'expected `;` at the end of this statement'));
    automaton.feed(tokenOf(';'), undefined, lastEnd.start, lastEnd.end);
    resume(lexer, automaton, lexer.start);
    return;
  }

  const diagnostic = describeError(lexer, automaton);
  const errorStart = lexer.start;
  const statementStart = dropStatement(automaton) ?? errorStart;
  const isOutermost = automaton.accepts(Token.END);
  const skipped = skipStatement(lexer, { statementStart, errorStart, isOutermost });

  if (!isOutermost && (skipped.kind === 'functionHead' || statementStart === lexer.source.length)) {
    const opened = closeBlocks(automaton, lastEnd);
    resume(lexer, automaton, statementStart);
    diagnostics.push(
      skipped.kind === 'functionHead'
        ? invalid('nested-function', lexer, 'a function cannot start inside another', 'is a `}` missing above?')
        : invalid('unclosed-brace', opened, 'this `{` is never closed'),
    );
    return;
  }

  // If the function really was nested, the rest of the outer one is left over.
  if (skipped.kind !== 'strayCode' || diagnostics.at(-1)?.code !== 'nested-function') diagnostics.push(diagnostic);
  const { end, names } = skipped;
  const unparsed: Unparsed = { kind: 'unparsed', start: statementStart, end, names, body: undefined };
  automaton.feed(skipped.hasBody ? Token.UNPARSED_HEAD : Token.UNPARSED, unparsed, statementStart, end);
  resume(lexer, automaton, end);
  // A file that is cut short has one mistake, however much is open.
  if (lexer.token === Token.END) closeBlocks(automaton, lastEnd);
}

function resume(lexer: Lexer, automaton: Automaton, position: number): void {
  lexer.seek(position, automaton.mayAccept(Token.MNEMONIC));
}

/** Whether the statement could end here, and what follows looks like the start of another. */
function lacksSemicolon(lexer: Lexer, automaton: Automaton): boolean {
  if (!automaton.accepts(tokenOf(';')) || automaton.accepts(Token.FUNCTION_DIRECTIVE)) return false;
  const isOnNewLine = lexer.source.slice(automaton.end, lexer.start).includes('\n');
  const following = lexer.source.slice(lexer.start, lexer.end + 16);
  if (lexer.token === Token.END || /^\}(?!\s*[,;|\]])/.test(following)) return true;
  return isOnNewLine && /^(?:[@{.a-zA-Z]|[%$_][\w$]+\s*:)/.test(following);
}

/** Pops the unfinished statement off the stack, and gives its start if there was one. */
function dropStatement(automaton: Automaton): number | undefined {
  let start: number | undefined;
  // A prototype needs no semicolon, so the start of a function's head looks like a finished statement.
  while (!automaton.accepts(Token.UNPARSED) || automaton.accepts(Token.FUNCTION_DIRECTIVE))
    start = automaton.starts[automaton.top--];
  return start;
}

/** Closes every open block, and gives the place of the outermost one's brace. */
function closeBlocks(automaton: Automaton, at: Span): Span {
  let opened = at.start;
  while (!automaton.accepts(Token.END)) {
    automaton.feed(tokenOf('}'), undefined, at.start, at.end);
    opened = automaton.starts[automaton.top - 1];
  }
  return { start: opened, end: opened + 1 };
}
