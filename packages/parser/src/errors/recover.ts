// Recovery from syntax errors, so that one run reports each independent mistake and nothing that follows from one.
// A forgotten `;`, `{` or `}` is put in. Otherwise the whole statement is skipped, and becomes one UNPARSED token.

import { type Diagnostic, invalid, type Span, type Unparsed } from '@ptx2spirv/ast';
import type { Automaton } from '../grammar/automaton.js';
import type { Lexer } from '../lexer/lexer.js';
import { Token, tokenOf } from '../lexer/tokens.js';
import { describeError } from './describe-error.js';
import { findCommaForSemicolon, type SkippedStatement, skipStatement } from './skip-statement.js';

export class Recovery {
  private readonly lexer: Lexer;
  private readonly automaton: Automaton;
  /** Where parsing went on after the last skipped statement, if that was on the same line. */
  private resumedInLine: number = -1;
  private isAfterNestedFunction: boolean = false;

  constructor(lexer: Lexer, automaton: Automaton) {
    this.lexer = lexer;
    this.automaton = automaton;
  }

  /** Gets past the token that the automaton has refused. Gives the error, unless it follows from the last one. */
  recover(): Diagnostic | undefined {
    const { lexer, automaton } = this;
    if (this.lacksSemicolon())
      return this.insert(';', 'missing-semicolon', 'expected `;` at the end of this statement');
    if (this.lacksOpeningBrace()) return this.insert('{', 'missing-brace', "expected `{` to open this function's body");

    const diagnostic = describeError(lexer, automaton);
    const errorStart = lexer.start;
    const statementStart = this.dropStatement() ?? errorStart;
    const comma = findCommaForSemicolon(lexer, statementStart, errorStart);
    if (comma !== undefined) return this.endAtComma(statementStart, comma);
    const isOutermost = automaton.accepts(Token.END);
    const skipped = skipStatement(lexer, { statementStart, errorStart, isOutermost });
    if (!isOutermost && (skipped.kind === 'head' || statementStart === lexer.source.length))
      return this.closeBlocksBefore(statementStart);

    // What is left of a statement that was cut short, or of a function that had another inside it, is no news.
    const isLeftOver =
      statementStart === this.resumedInLine || (skipped.kind === 'strayCode' && this.isAfterNestedFunction);
    this.feedUnparsed(statementStart, skipped);
    return isLeftOver ? undefined : diagnostic;
  }

  /** Whether the statement could end here, and what follows looks like the start of another. */
  private lacksSemicolon(): boolean {
    const { lexer, automaton } = this;
    if (!automaton.accepts(tokenOf(';')) || automaton.accepts(Token.FUNCTION_DIRECTIVE)) return false;
    const following = lexer.source.slice(lexer.start, lexer.end + 16);
    if (lexer.token === Token.END || /^\}[ \t]*(?:$|[\r\n/}.])/.test(following)) return true;
    return lexer.isOnLaterLineThan(automaton.end) && /^(?:[@{.a-zA-Z]|[%$_][\w$]+\s*:)/.test(following);
  }

  private lacksOpeningBrace(): boolean {
    const { lexer, automaton } = this;
    const isAfterHead = automaton.accepts(Token.FUNCTION_DIRECTIVE) && automaton.accepts(tokenOf('{'));
    const startsStatement = lexer.token === Token.SPACE || lexer.token === Token.NAME || lexer.text === '.loc';
    return isAfterHead && startsStatement && lexer.isOnLaterLineThan(automaton.end);
  }

  private insert(spelling: string, code: string, message: string): Diagnostic {
    const { end } = this.automaton;
    this.automaton.feed(tokenOf(spelling), undefined, end, end);
    this.resume(this.lexer.start);
    return invalid(code, { start: end, end }, message);
  }

  private endAtComma(start: number, comma: number): Diagnostic {
    const names = this.lexer.source.slice(start, comma).match(/(?<![.\w])[%$\w]+/g) ?? [];
    this.feedUnparsed(start, {
      kind: 'other',
      end: comma + 1,
      names: this.lexer.source[start] === '.' ? names : [],
      hasBody: false,
    });
    return invalid(
      'missing-semicolon',
      { start: comma, end: comma + 1 },
      'expected `;` at the end of this statement, found `,`',
    );
  }

  private resume(position: number): void {
    this.lexer.seek(position, this.automaton.mayAccept(Token.MNEMONIC));
  }

  /** Pops the unfinished statement off the stack, and gives its start if there was one. */
  private dropStatement(): number | undefined {
    const { lexer, automaton } = this;
    let start: number | undefined;
    // The start of a function's head looks like a prototype, and that of a list of targets like a label.
    const isInside = (): boolean =>
      automaton.accepts(Token.FUNCTION_DIRECTIVE) ||
      (start !== undefined && /^\.(?:branch|call)/.test(lexer.source.slice(start, start + 7)));
    while (!automaton.accepts(Token.UNPARSED) || isInside()) start = automaton.starts[automaton.top--];
    return start;
  }

  private feedUnparsed(start: number, { end, names, hasBody }: SkippedStatement): void {
    const { lexer, automaton } = this;
    const unparsed: Unparsed = { kind: 'unparsed', start, end, names, body: undefined };
    automaton.feed(hasBody ? Token.UNPARSED_HEAD : Token.UNPARSED, unparsed, start, end);
    this.resume(end);
    this.resumedInLine = lexer.isOnLaterLineThan(end) ? -1 : lexer.start;
    // A file that is cut short has one mistake, however much is open.
    if (lexer.token === Token.END) this.closeBlocks();
  }

  /** For the end of the file, or a function or section that starts inside another. */
  private closeBlocksBefore(position: number): Diagnostic {
    const brace = this.closeBlocks();
    this.resume(position);
    if (this.lexer.token === Token.END) return invalid('unclosed-brace', brace, 'this `{` is never closed');
    this.isAfterNestedFunction = true;
    return invalid(
      'unclosed-brace',
      this.lexer,
      'a function or section cannot start inside another',
      'is a `}` missing above?',
    );
  }

  /** Closes every open block, and gives the place of the outermost one's brace. */
  private closeBlocks(): Span {
    const { automaton } = this;
    let opened = automaton.end;
    while (!automaton.accepts(Token.END)) {
      automaton.feed(tokenOf('}'), undefined, automaton.end, automaton.end);
      // Under the `}` lies the open block, or else the lines of a section and then its `{`.
      const below = automaton.starts[automaton.top - 1];
      opened = this.lexer.source[below] === '{' ? below : automaton.starts[automaton.top - 2];
    }
    return { start: opened, end: opened + 1 };
  }
}
