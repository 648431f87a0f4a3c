// C's conversions of a double to text. The digits come from the exact value, with ties to even.

import { splitDouble } from '../float-bits.js';

/**
 * The text of `%f`, `%e`, `%g` or `%a` for a finite value that is not negative, without any `0x`.
 * `keepsPoint` is C's `#` flag.
 */
export function spellFloat(
  conversion: string,
  value: number,
  precision: number | undefined,
  keepsPoint: boolean,
): string {
  if (conversion === 'a') return spellHexadecimal(value, precision, keepsPoint);
  const places = precision ?? 6;
  if (conversion === 'f') return insertPoint(scaledDigits(value, places), places, keepsPoint);
  const significantPlaces = conversion === 'g' ? Math.max(places, 1) - 1 : places;
  const { digits, exponent } = leadingDigits(value, significantPlaces);
  const isPlain = conversion === 'g' && exponent >= -4 && exponent <= significantPlaces;
  const text = insertPoint(digits, significantPlaces - (isPlain ? exponent : 0), keepsPoint);
  const trimmed = conversion === 'g' && !keepsPoint ? trimFraction(text) : text;
  return isPlain ? trimmed : `${trimmed}e${exponent < 0 ? '-' : '+'}${`${Math.abs(exponent)}`.padStart(2, '0')}`;
}

/** The digits of the whole number nearest to `value` times ten to a power. */
function scaledDigits(value: number, power: number): string {
  const { significand, exponent } = splitDouble(value);
  const scale = (twos: number, tens: number): bigint => (10n ** BigInt(Math.max(tens, 0))) << BigInt(Math.max(twos, 0));
  return `${divideToEven(significand * scale(exponent, power), scale(-exponent, -power))}`;
}

function divideToEven(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  return (numerator % denominator) * 2n + (quotient & 1n) > denominator ? quotient + 1n : quotient;
}

/** One more digit than `places`, and the power of ten that the first stands for. */
function leadingDigits(value: number, places: number): { digits: string; exponent: number } {
  if (value === 0) return { digits: '0', exponent: 0 };
  // Twenty-one digits are too many for rounding to carry into the exponent.
  const exponent = Number(value.toExponential(20).split('e')[1]);
  const digits = scaledDigits(value, places - exponent);
  return { digits: digits.slice(0, places + 1), exponent: exponent + digits.length - places - 1 };
}

function insertPoint(digits: string, places: number, keepsPoint: boolean): string {
  const padded = digits.padStart(places + 1, '0');
  const whole = padded.length - places;
  return `${padded.slice(0, whole)}${places > 0 || keepsPoint ? '.' : ''}${padded.slice(whole)}`;
}

function trimFraction(text: string): string {
  if (!text.includes('.')) return text;
  let end = text.length;
  while (text[end - 1] === '0') end--;
  return text.slice(0, text[end - 1] === '.' ? end - 1 : end);
}

function spellHexadecimal(value: number, precision: number | undefined, keepsPoint: boolean): string {
  const { significand, exponent } = splitDouble(value);
  const places = precision ?? 13;
  const text = insertPoint(divideToEven(significand << BigInt(4 * places), 1n << 52n).toString(16), places, false);
  const trimmed = precision === undefined ? trimFraction(text) : text;
  const power = value === 0 ? 0 : exponent + 52;
  return `${trimmed}${keepsPoint && !trimmed.includes('.') ? '.' : ''}p${power < 0 ? '' : '+'}${power}`;
}
