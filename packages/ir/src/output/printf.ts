// What `print` prints: the conversions of C's printf. Text here is a string with one character for each byte.

import { decodeFloat } from '../float-bits.js';
import { spellFloat } from './print-floats.js';

/** Hands over the arguments of a `print`, in order. */
export interface PrintArguments {
  /** The bits of the next argument. */
  take(bytes: 4 | 8): bigint;
  /** The string that the next argument points to, cut to at most `limit` bytes. */
  takeString(limit: number): string;
}

/**
 * The characters that may follow a `%`, by the arguments that they take. Each `*` takes four bytes, and
 * `s` a string. Any other character ends the conversion, and takes nothing.
 */
export const FORMAT_CHARACTERS: Readonly<Record<'neutral' | 'widening' | 'integer' | 'narrow' | 'wide', string>> = {
  neutral: '-+ #.0123456789hL',
  /** These make an integer eight bytes long. */
  widening: 'lzjt',
  integer: 'diouxX',
  narrow: 'c',
  wide: 'fFeEgGaApn',
};

/** Widths and precisions are cut to this, so that a wild argument cannot exhaust memory. */
const LONGEST_FIELD: number = 0xffff;

interface Field {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly length: string;
}

/** The text that C's printf makes of a format and its arguments, with one character for each byte. */
export function formatPrint(format: string, values: PrintArguments): string {
  const { neutral, widening } = FORMAT_CHARACTERS;
  const conversions = new RegExp(`%([${neutral}${widening}*]*)(.?)`, 'gs');
  return format.replace(conversions, (whole: string, specification: string, conversion: string) => {
    const field = readField(specification.replaceAll('*', () => `${BigInt.asIntN(32, values.take(4))}`));
    return convert(conversion, field, values) ?? whole;
  });
}

/** A negative width has become a `-` flag by itself; a negative precision counts as none. */
function readField(specification: string): Field {
  const [, flags, width, precision] = /^([-+ #0]*)(\d*)(?:\.(-?\d*))?/.exec(specification) as RegExpExecArray;
  return {
    flags,
    width: Math.min(Number(width), LONGEST_FIELD),
    precision: Number(precision) >= 0 ? Math.min(Number(precision), LONGEST_FIELD) : undefined,
    length: specification.replace(/[^a-z]/g, ''),
  };
}

function convert(conversion: string, field: Field, values: PrintArguments): string | undefined {
  switch (conversion) {
    case '':
      return undefined;
    case '%':
      return '%';
    case 'c':
      return pad('', String.fromCharCode(Number(values.take(4) & 0xffn)), field, false);
    case 's':
      return pad('', values.takeString(field.precision ?? Infinity), field, false);
    case 'p': {
      const address = values.take(8);
      return pad('', address === 0n ? '(nil)' : `0x${address.toString(16)}`, field, false);
    }
    case 'n':
      values.take(8);
      return '';
    default:
      if (FORMAT_CHARACTERS.integer.includes(conversion)) return convertInteger(conversion, field, values);
      return FORMAT_CHARACTERS.wide.includes(conversion) ? convertFloat(conversion, field, values.take(8)) : undefined;
  }
}

function convertInteger(conversion: string, field: Field, values: PrintArguments): string {
  const { flags, precision, length } = field;
  const isWide = /[^h]/.test(length);
  const bits = values.take(isWide ? 8 : 4);
  const width = isWide ? 64 : length === 'hh' ? 8 : length === 'h' ? 16 : 32;
  const isSigned = conversion === 'd' || conversion === 'i';
  const value = isSigned ? BigInt.asIntN(width, bits) : BigInt.asUintN(width, bits);
  const radix = conversion === 'o' ? 8 : conversion.toLowerCase() === 'x' ? 16 : 10;
  let digits = (value === 0n ? '' : (value < 0n ? -value : value).toString(radix)).padStart(precision ?? 1, '0');
  let prefix = isSigned ? signOf(value < 0n, flags) : '';
  if (flags.includes('#') && radix === 8 && !digits.startsWith('0')) digits = `0${digits}`;
  if (flags.includes('#') && radix === 16 && value !== 0n) prefix = '0x';
  const text = pad(prefix, digits, field, precision === undefined);
  return conversion === 'X' ? text.toUpperCase() : text;
}

function convertFloat(conversion: string, field: Field, bits: bigint): string {
  const style = conversion.toLowerCase();
  const magnitude = Math.abs(decodeFloat('f64', bits));
  const sign = signOf(bits >> 63n === 1n, field.flags);
  let text: string;
  if (Number.isFinite(magnitude)) {
    const digits = spellFloat(style, magnitude, field.precision, field.flags.includes('#'));
    text = pad(style === 'a' ? `${sign}0x` : sign, digits, field, true);
  } else {
    text = pad(sign, magnitude === Infinity ? 'inf' : 'nan', field, false);
  }
  return conversion === style ? text : text.toUpperCase();
}

function signOf(isNegative: boolean, flags: string): string {
  return isNegative ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
}

function pad(prefix: string, body: string, { flags, width }: Field, takesZeros: boolean): string {
  if (flags.includes('-')) return (prefix + body).padEnd(width);
  if (takesZeros && flags.includes('0')) return prefix + body.padStart(width - prefix.length, '0');
  return (prefix + body).padStart(width);
}
