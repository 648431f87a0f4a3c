// Shows the start of each buffer. A launch file gives buffers no type, so each is shown as words, integers and floats.

const SHOWN_WORDS: number = 8;

/** The fewest digits that still name this f32. */
export function formatFloat(value: number): string {
  if (Object.is(value, -0)) return '-0';
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return Math.abs(short) < 1e9 ? String(short) : short.toExponential();
  }
  return String(Number(value.toPrecision(9)));
}

/** The 32 bits at `offset`, padded with zeros past the end. */
export function wordAt(bytes: Uint8Array, offset: number): { hex: string; integer: number; float: number } {
  const word = Buffer.alloc(4);
  word.set(bytes.subarray(offset, offset + 4));
  const hex = word.readUInt32LE().toString(16).padStart(8, '0');
  return { hex, integer: word.readInt32LE(), float: word.readFloatLE() };
}

export function previewBuffer({ name, bytes }: { readonly name: string; readonly bytes: Uint8Array }): string {
  const length = Math.min(SHOWN_WORDS, Math.ceil(bytes.length / 4));
  const words = Array.from({ length }, (_, index) => wordAt(bytes, 4 * index));
  const columns = words.map(({ hex, integer, float }) => [hex, String(integer), formatFloat(float)]);
  const more = bytes.length > 4 * SHOWN_WORDS ? ' ...' : '';
  const rows = ['hex', 's32', 'f32'].map((label, row) => {
    const cells = columns.map((column) => column[row].padStart(Math.max(...column.map((cell) => cell.length))));
    return `  ${label}  ${cells.join(' ')}${more}\n`;
  });
  return `${name} (${bytes.length} bytes)\n${length > 0 ? rows.join('') : ''}`;
}
