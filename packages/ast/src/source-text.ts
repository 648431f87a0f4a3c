// From bytes to text, and from offsets to lines.

// Node and every browser have it, but it is not part of ECMAScript.
declare const TextDecoder: new () => { decode(bytes: Uint8Array): string };

/** The text of a file. A byte order mark is dropped, and bytes that are not UTF-8 become U+FFFD. */
export function decodeSource(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

/** Finds lines by offset. Lines and columns count from 1, and a column is a UTF-16 code unit. */
export interface LineIndex {
  lineOf(offset: number): number;
  columnOf(offset: number): number;
  /** The offset at which a line starts. */
  startOf(line: number): number;
  /** Without its line ending. */
  textOf(line: number): string;
}

/** Indexes the lines of `source`, in one pass. They end in LF or CRLF, or in CR if there is no LF at all. */
export function lineIndex(source: string): LineIndex {
  const terminator = source.includes('\n') ? '\n' : '\r';
  let starts = new Uint32Array(1024);
  let count = 1;
  for (let end = source.indexOf(terminator); end >= 0; end = source.indexOf(terminator, end + 1)) {
    if (count === starts.length) {
      const full = starts;
      starts = new Uint32Array(2 * count);
      starts.set(full);
    }
    starts[count++] = end + 1;
  }
  const lineOf = (offset: number): number => {
    let low = 0;
    for (let high = count; high - low > 1; ) {
      const middle = (low + high) >>> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  };
  return {
    lineOf,
    columnOf: (offset) => offset - starts[lineOf(offset) - 1] + 1,
    startOf: (line) => starts[line - 1],
    textOf(line) {
      const end = line < count ? starts[line] - 1 : source.length;
      return source.slice(starts[line - 1], source[end - 1] === '\r' ? end - 1 : end);
    },
  };
}
