// The value of a numeric literal (PTX manual, 4.5). The lexer reads short decimal integers itself.

import {
  type Diagnostic,
  type FloatLiteral,
  floatBits,
  type IntegerLiteral,
  invalid,
  type Span,
  toInteger,
} from '@ptx2spirv/ast';
import { PARSER_LIMITS } from '../limits.js';

const INTEGER: RegExp = /^(?:0[xX][\da-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)U?$/;
const HEXADECIMAL_FLOAT: RegExp = /^0(?:[fF][\da-fA-F]{8}|[dD][\da-fA-F]{16})$/;
const DECIMAL_FLOAT: RegExp = /^(?:(?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)$/;
const SMALLEST_NORMAL: number = 2 ** -1022;

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^0[fF]/, '`0f` takes exactly 8 hexadecimal digits'],
  [/^0[dD]/, '`0d` takes exactly 16 hexadecimal digits'],
  [/^0\d+U?$/, 'a leading 0 makes a number octal'],
  [/^[\d.]+[fF]$/, 'floating-point literals have no suffix'],
  [/[uUlL]$/, 'the only suffix is a capital `U`'],
];

/** Reads the number that fills `span`. */
export function readNumber(source: string, span: Span): IntegerLiteral | FloatLiteral | Diagnostic {
  const { start, end } = span;
  if (end - start > PARSER_LIMITS.numberLength) {
    return invalid(
      'literal-too-long',
      span,
      `this number is longer than the limit of ${PARSER_LIMITS.numberLength} characters`,
    );
  }
  const text = source.slice(start, end);
  if (HEXADECIMAL_FLOAT.test(text)) {
    const digits = `0x${text.slice(2)}`;
    return digits.length === 10
      ? { kind: 'float', start, end, width: 32, bits: Number(digits) }
      : { kind: 'float', start, end, width: 64, bits: toInteger(BigInt(digits)) };
  }
  if (INTEGER.test(text)) return readInteger(text, span);
  if (!DECIMAL_FLOAT.test(text)) {
    return invalid(
      'malformed-number',
      span,
      `\`${text}\` is not a number`,
      HINTS.find(([pattern]) => pattern.test(text))?.[1],
    );
  }
  const value = Number(text);
  if (value === Number.POSITIVE_INFINITY || (value < SMALLEST_NORMAL && /^[0.]*[1-9]/.test(text))) {
    const help = 'write infinities and subnormals as `0d` and 16 hexadecimal digits';
    return invalid('number-out-of-range', span, `\`${text}\` is outside the normal range of \`.f64\``, help);
  }
  return { kind: 'float', start, end, width: 64, bits: floatBits(value, 64) };
}

function readInteger(text: string, span: Span): IntegerLiteral | Diagnostic {
  const { start, end } = span;
  const hasSuffix = text.endsWith('U');
  const digits = (hasSuffix ? text.slice(0, -1) : text).replace(/^0(?=\d)/, '0o');
  const approximate = Number(digits);
  if (Number.isSafeInteger(approximate))
    return { kind: 'integer', start, end, value: approximate, unsigned: hasSuffix };
  const value = BigInt(digits);
  if (value >> 64n !== 0n) return invalid('number-out-of-range', span, `\`${text}\` does not fit in 64 bits`);
  return { kind: 'integer', start, end, value, unsigned: hasSuffix || value >> 63n !== 0n };
}
