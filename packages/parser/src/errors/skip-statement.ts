// Finds the end of a statement that has a syntax error. Braces may be unbalanced and the semicolon may be missing,
// so the layout of the lines is evidence too.

import type { Lexer } from '../lexer/lexer.js';
import { Token } from '../lexer/tokens.js';

export interface BrokenStatement {
  readonly statementStart: number;
  readonly errorStart: number;
  /** Whether it is outside any function or section. */
  readonly isOutermost: boolean;
}

export interface SkippedStatement {
  /** A `head` starts a kernel, a function's definition or a section. `strayCode` is the rest of a body, outside any function. */
  readonly kind: 'head' | 'strayCode' | 'other';
  readonly end: number;
  /** The names that it may declare. */
  readonly names: readonly string[];
  /** Whether a function's body follows, which can still be parsed. */
  readonly hasBody: boolean;
}

/** After one of these a statement goes on, and a `{` opens a list rather than a block. */
const CONTINUING: RegExp = /^[,=([{+\-*/|&]$/;
/** After a `}` that closes a list rather than a block. */
const AFTER_LIST: RegExp = /^[ \t]*[,;|\]%\d]/;

const STATEMENT_START: RegExp = /^\s*(?:[@}]|\.[a-z]|[a-z]\w*\.\w\w|[$\w]+:)/;
const LONGEST_TYPED_LINE: number = 400;

/** Leaves the lexer anywhere. */
export function skipStatement(lexer: Lexer, broken: BrokenStatement): SkippedStatement {
  const { statementStart, errorStart, isOutermost } = broken;
  lexer.seek(statementStart, false);
  if (isOutermost && lexer.text === '{') return { kind: 'other', end: statementStart, names: [], hasBody: true };
  const isCode = lexer.token === Token.NAME || ['@', '.loc', '}'].includes(lexer.text);
  const skipper = new Skipper(lexer, isOutermost, isCode);
  if (isCode && isOutermost && !startsLikeDeclaration(lexer)) return skipper.skipStrayCode();
  // The first token is always taken, so that recovery makes progress.
  while (lexer.token !== Token.END) {
    const isPastError = lexer.start >= errorStart;
    if (isPastError && lexer.start > statementStart) {
      if (skipper.isAtBlock()) return skipper.result(true);
      if (skipper.isAtClosingBrace() || (lexer.start > errorStart && skipper.isAtNextStatement())) break;
    }
    if (skipper.take() && isPastError) break;
  }
  return skipper.result(false);
}

/** Finds a comma that ends a line, outside any brackets, when the error is on a next line that reads as a statement. */
export function findCommaForSemicolon(lexer: Lexer, statementStart: number, errorStart: number): number | undefined {
  const { source } = lexer;
  const lineStart = source.lastIndexOf('\n', errorStart);
  if (lineStart < statementStart || lineStart - statementStart > LONGEST_TYPED_LINE) return undefined;
  const [, code] = /^([^\n/]*),\s*(?:\/\/.*\s*)?$/.exec(source.slice(statementStart, lineStart)) ?? [];
  if (
    code === undefined ||
    code.split(/[([{]/).length !== code.split(/[)\]}]/).length ||
    /^\.(?:max|req|b\d|target|file|loc\b)|\.entry/.test(code)
  )
    return undefined;
  return STATEMENT_START.test(source.slice(lineStart, lineStart + LONGEST_TYPED_LINE))
    ? statementStart + code.length
    : undefined;
}

/** Whether the current name is a directive that has lost its dot, as in `extern .shared`. */
function startsLikeDeclaration(lexer: Lexer): boolean {
  return lexer.keywords.has(`.${lexer.text}`);
}

class Skipper {
  private readonly lexer: Lexer;
  private readonly isOutermost: boolean;
  private readonly isInstruction: boolean;
  private readonly names: string[] = [];
  /** `.entry`, `.func` or `.section`, once it has been seen. */
  private keyword: string = '';
  private previous: string = '';
  private end: number;
  private braces: number = 0;
  private brackets: number = 0;

  constructor(lexer: Lexer, isOutermost: boolean, isCode: boolean) {
    this.lexer = lexer;
    this.isOutermost = isOutermost;
    this.isInstruction = isCode && !isOutermost && !startsLikeDeclaration(lexer);
    this.end = lexer.start;
  }

  private get isInHead(): boolean {
    return this.keyword === '.entry' || this.keyword === '.func';
  }

  /** Takes the current token, and says whether it ends the statement. */
  take(): boolean {
    const { lexer, previous } = this;
    const { text, token } = lexer;
    if (token === Token.NAME && !this.isInstruction) this.names.push(text);
    // Any other name in an instruction is a use, but the first may be a label that has lost its colon.
    if (this.isInstruction && (text === ':' || previous === '')) this.names.push(previous || text);
    if (this.keyword === '' && !this.isInstruction && /^\.(?:entry|func|section)$/.test(text)) this.keyword = text;
    if (text === '{') this.braces++;
    if (text === '}' && this.braces > 0) this.braces--;
    if (text === '(' || text === '[') this.brackets++;
    if (text === ')' || text === ']') this.brackets--;
    this.previous = text;
    this.end = lexer.end;
    lexer.next(false);
    if (this.keyword === '.section') return text === '}';
    if (text !== ';') return token === Token.INVALID && /^[#"]/.test(text);
    // A semicolon ends nothing among a function's parameters, after the `.pragma` of its head, or in mid-list.
    if (this.isInHead) return this.brackets <= 0 && !previous.startsWith('"') && lexer.text !== '{';
    return this.brackets + this.braces <= 0 || this.isFirstOnLine() || lexer.text === '}';
  }

  isAtBlock(): boolean {
    if (this.lexer.text !== '{' || this.keyword === '.section') return false;
    if (this.isInHead) return true;
    return this.braces === 0 && !CONTINUING.test(this.previous) && (this.isFirstOnLine() || this.previous === ')');
  }

  isAtClosingBrace(): boolean {
    const { text, source, end } = this.lexer;
    return text === '}' && this.braces === 0 && !this.isOutermost && !AFTER_LIST.test(source.slice(end, end + 16));
  }

  isAtNextStatement(): boolean {
    const { text, token } = this.lexer;
    if (token === Token.LINKAGE) return this.isFirstOnLine();
    const isComplete =
      this.braces === 0 && this.brackets <= 0 && !CONTINUING.test(this.previous) && this.keyword === '';
    return isComplete && token !== Token.FUNCTION_DIRECTIVE && /^[@.a-zA-Z$]/.test(text) && this.isFirstOnLine();
  }

  private isFirstOnLine(): boolean {
    return this.lexer.isOnLaterLineThan(this.end);
  }

  result(isAtBlock: boolean): SkippedStatement {
    const isHead = this.keyword === '.func' ? isAtBlock : this.keyword !== '';
    return {
      kind: isHead ? 'head' : 'other',
      end: this.end,
      names: this.names,
      hasBody: isAtBlock && this.isOutermost,
    };
  }

  /** After a missing `{` or an extra `}`, the rest of a body lies outside its function. That is one mistake. */
  skipStrayCode(): SkippedStatement {
    const { lexer } = this;
    let isClosed = false;
    do {
      isClosed = lexer.text === '}' && this.braces === 0;
      this.take();
    } while (
      !isClosed &&
      lexer.token !== Token.END &&
      lexer.token !== Token.LINKAGE &&
      !/^\.(?:entry|func)$/.test(lexer.text)
    );
    return { ...this.result(false), kind: 'strayCode' };
  }
}
