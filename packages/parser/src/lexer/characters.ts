// Classes of characters, and the scans over them that need no state. The hot ones spell out ASCII codes, because
// a first run is interpreted and pays for every look-up.

export enum Code {
  QUOTE = 34,
  HASH = 35,
  STAR = 42,
  PLUS = 43,
  MINUS = 45,
  DOT = 46,
  SLASH = 47,
  ZERO = 48,
  COLON = 58,
  AT = 64,
  BYTE_ORDER_MARK = 0xfeff,
}

export function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

/** The end of the run of letters, digits, `_` and `$` at `position`. */
export function skipWord(source: string, position: number): number {
  let end = position;
  for (; end < source.length; end++) {
    const code = source.charCodeAt(end);
    if (code >= 97 ? code > 122 : code <= 57 ? code < 48 && code !== 36 : (code < 65 || code > 90) && code !== 95)
      break;
  }
  return end;
}

export function endOfLine(source: string, position: number): number {
  const end = source.indexOf('\n', position);
  return end < 0 ? source.length : end;
}

/** What the C preprocessor leaves behind: `# 12 "file"` or `#line 12 "file"`. */
const LINE_MARKER: RegExp = /^#[ \t]*(?:line[ \t]*)?\d+[ \t]*"[^"]*"[ \t\d\r]*$/;
const LONGEST_LINE_MARKER: number = 8192;

/** Skips white space, comments and line markers. It stops at a comment that never ends. */
export function skipTrivia(source: string, position: number): number {
  let next = position;
  while (next < source.length) {
    const code = source.charCodeAt(next);
    if (code === 32 || (code >= 9 && code <= 13)) {
      next++;
    } else if (code === 47 || code === 35) {
      const end = code === 47 ? skipComment(source, next) : skipLineMarker(source, next);
      if (end === next) break;
      next = end;
    } else {
      break;
    }
  }
  return next;
}

function skipComment(source: string, position: number): number {
  const second = source.charCodeAt(position + 1);
  if (second === Code.SLASH) return endOfLine(source, position);
  const close = second === Code.STAR ? source.indexOf('*/', position + 2) : -1;
  return close < 0 ? position : close + 2;
}

function skipLineMarker(source: string, position: number): number {
  const end = endOfLine(source, position);
  return end - position < LONGEST_LINE_MARKER && LINE_MARKER.test(source.slice(position, end)) ? end : position;
}

/** What a token that starts with a character can be. */
export enum Start {
  OTHER,
  LETTER,
  /** `%`, `_` or `$`: a name only if more follows. */
  SIGIL,
  DIGIT,
  DOT,
  /** A token of its own, whatever follows. */
  SINGLE,
}

/** The {@link Start} of each ASCII character. */
export function startTable(): Uint8Array {
  const table = new Uint8Array(128);
  table.fill(Start.LETTER, 65, 91).fill(Start.LETTER, 97, 123).fill(Start.DIGIT, 48, 58);
  for (const character of '%_$') table[character.charCodeAt(0)] = Start.SIGIL;
  for (const character of ';,:()[]{}+-*~?^') table[character.charCodeAt(0)] = Start.SINGLE;
  table[Code.DOT] = Start.DOT;
  return table;
}
