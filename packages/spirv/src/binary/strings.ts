// Literal strings: UTF-8, ended by a NUL, packed into little-endian words (SPIR-V 2.2.1).

// Browsers and Node both have these, but no library of types covers both.
declare const TextEncoder: new () => { encode(text: string): Uint8Array };
declare const TextDecoder: new (label: string, options: { ignoreBOM: true }) => { decode(bytes: Uint8Array): string };

/** The words of a literal string operand. */
export function stringWords(text: string): number[] {
  if (text.includes('\0')) throw new RangeError('a SPIR-V string cannot contain a NUL');
  const bytes = new TextEncoder().encode(text);
  const words = new Array<number>((bytes.length >> 2) + 1).fill(0);
  for (let index = 0; index < bytes.length; index++) words[index >> 2] += bytes[index] * 2 ** ((index & 3) * 8);
  return words;
}

/** The length of the string that starts at a word. It reaches past the end if the string has no NUL. */
export function stringWordCount(words: ArrayLike<number>, start: number): number {
  let last = start;
  while (last < words.length && words[last] >>> 24 !== 0) last++;
  return last + 1 - start;
}

/** The literal string that starts at a word of an instruction's operands. */
export function readString(words: ArrayLike<number>, start: number): string {
  const length = stringWordCount(words, start) * 4;
  const bytes = Uint8Array.from({ length }, (_, index) => words[start + (index >> 2)] >>> ((index & 3) * 8));
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes.subarray(0, bytes.indexOf(0)));
}
