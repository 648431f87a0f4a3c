// Finds where two devices left different contents in a launch file's buffers.
import { formatFloat, wordAt } from './preview.js';

const SHOWN_DIFFERENCES: number = 5;

export interface BufferContents {
  readonly name: string;
  readonly bytes: Uint8Array;
  /** Where the launch file stored addresses in it. */
  readonly addresses: readonly number[];
}

export interface Difference {
  readonly buffer: string;
  /** The number of 32-bit words that differ, and of all words. */
  readonly differing: number;
  readonly words: number;
  /** The first few, by byte offset, with each device's word in hexadecimal. */
  readonly first: readonly { readonly offset: number; readonly values: readonly [string, string] }[];
}

function compareBuffer(buffer: string, a: Uint8Array, b: Uint8Array, addresses: ReadonlySet<number>): Difference {
  const first: Difference['first'][number][] = [];
  let differing = 0;
  for (let byte = 0; byte < a.length; byte++) {
    if (a[byte] === b[byte] || addresses.has(byte)) continue;
    const offset = byte - (byte % 4);
    if (differing++ < SHOWN_DIFFERENCES) first.push({ offset, values: [wordAt(a, offset).hex, wordAt(b, offset).hex] });
    byte = offset + 3;
  }
  return { buffer, differing, words: Math.ceil(a.length / 4), first };
}

/** The addresses that the launch file itself stores differ between any two devices, and are left out. */
export function compareBuffers(left: readonly BufferContents[], right: readonly BufferContents[]): Difference[] {
  return left.flatMap(({ name, bytes, addresses }, index) => {
    if (Buffer.compare(bytes, right[index].bytes) === 0) return [];
    const ignored = new Set(addresses.flatMap((at) => Array.from({ length: 8 }, (_, byte) => at + byte)));
    const difference = compareBuffer(name, bytes, right[index].bytes, ignored);
    return difference.differing > 0 ? [difference] : [];
  });
}

export function describeDifference(
  { buffer, differing, words, first }: Difference,
  devices: readonly string[],
): string {
  const show = (hex: string, index: number): string =>
    `${hex} (f32 ${formatFloat(Buffer.from(hex, 'hex').readFloatBE())}) on ${devices[index]}`;
  const lines = first.map(({ offset, values }) => `  byte ${offset}: ${values.map(show).join(', ')}\n`);
  return `${buffer}: ${differing} of ${words} words differ\n${lines.join('')}`;
}
