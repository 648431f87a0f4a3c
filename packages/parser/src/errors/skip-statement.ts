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
  readonly end: number;
  /** The names that it may declare. */
  readonly names: readonly string[];
  /** Whether it starts a kernel or the definition of a function. */
  readonly isFunctionHead: boolean;
  /** Whether a body follows, which can still be parsed. */
  readonly hasBody: boolean;
}

/** A line that ends in one of these goes on. */
const CONTINUING: RegExp = /^[,=([{+\-*/|&]$/;
const FUNCTION_START: RegExp = /^\.(?:entry|func)$/;

/** Leaves the lexer anywhere. */
export function skipStatement(
  lexer: Lexer,
  { statementStart, errorStart, isOutermost }: BrokenStatement,
): SkippedStatement {
  lexer.seek(statementStart, false);
  const isInstruction = lexer.token === Token.NAME || lexer.text === '@' || lexer.text === '.loc';
  if (isInstruction && isOutermost)
    return { end: skipStrayCode(lexer), names: [], isFunctionHead: false, hasBody: false };

  const names: string[] = [];
  const first = lexer.text;
  let keyword = '';
  let previous = '';
  let end = statementStart;
  let braces = 0;
  let brackets = 0;
  const finish = (atBlock: boolean): SkippedStatement => ({
    end,
    names,
    isFunctionHead: keyword === '.entry' || (keyword === '.func' && atBlock),
    hasBody: atBlock && isOutermost,
  });

  for (; lexer.token !== Token.END; lexer.next(false)) {
    const { text, token, start } = lexer;
    // The first token is always taken, so that recovery makes progress.
    if (start >= errorStart && start > statementStart) {
      if (
        text === '{' &&
        braces === 0 &&
        !isInstruction &&
        previous !== '=' &&
        first !== '.section' &&
        !CONTINUING.test(previous)
      )
        return finish(true);
      if (text === '{' && keyword !== '') return finish(true);
      if (
        text === '}' &&
        braces === 0 &&
        !isOutermost &&
        !/^\s*[,;|\]]/.test(lexer.source.slice(lexer.end, lexer.end + 16))
      )
        break;
      const isComplete =
        braces === 0 && brackets <= 0 && !CONTINUING.test(previous) && (keyword === '' || token === Token.LINKAGE);
      if (start > errorStart && isComplete && startsLine(lexer, end)) break;
    }
    if (token === Token.NAME && !isInstruction) names.push(text);
    if (text === ':' && isInstruction && previous === first) names.push(first);
    if (FUNCTION_START.test(text) && keyword === '') keyword = text;
    if (text === '{') braces++;
    if (text === '}' && braces > 0) braces--;
    if (text === '(' || text === '[') brackets++;
    if (text === ')' || text === ']') brackets--;
    end = lexer.end;
    if (start >= errorStart && endsStatement(lexer, keyword !== '' && (brackets > 0 || previous.startsWith('"'))))
      break;
    previous = text;
  }
  return finish(false);
}

/** A semicolon ends nothing among a function's parameters, or after the `.pragma` of its head. */
function endsStatement(lexer: Lexer, isInHead: boolean): boolean {
  return lexer.text === ';' ? !isInHead : lexer.token === Token.INVALID && /^[#"]/.test(lexer.text);
}

/** Whether the current token is first on its line, and could be the first of a statement. */
function startsLine(lexer: Lexer, previousEnd: number): boolean {
  return /^[@.a-zA-Z$]/.test(lexer.text) && lexer.source.slice(previousEnd, lexer.start).includes('\n');
}

/** After a missing `{` or an extra `}`, the rest of a body lies outside its function. That is one mistake. */
function skipStrayCode(lexer: Lexer): number {
  let end = lexer.end;
  let braces = 0;
  while (lexer.next(false) !== Token.END && braces >= 0) {
    if (lexer.token === Token.LINKAGE || FUNCTION_START.test(lexer.text)) break;
    if (lexer.text === '{') braces++;
    if (lexer.text === '}') braces--;
    end = lexer.end;
  }
  return end;
}
