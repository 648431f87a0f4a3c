// Reads the generated rows on demand, so that importing the package decodes nothing.
//
// A row is `operands;capabilities;extensions;version`, with empty fields left off the end. An operand is the name of
// an enumeration, that name and `#` for the id of a constant that holds such a value, or one of the letters in `Kind`.
// `+` joins a pair, `?` marks an optional operand and `*` a repeated one.

import * as enumerations from './enumerations.generated.js';
import { MASKS, ROWS } from './rows.generated.js';

export const Kind = {
  resultType: 'T',
  result: 'R',
  id: 'I',
  integer: 'N',
  string: 'S',
  float: 'F',
  /** A literal as wide as the instruction's type, or as a switch's selector. */
  typedNumber: 'C',
  extendedOpcode: 'E',
  opcode: 'O',
} as const;

export interface OperandRule {
  /** One kind, or the two of a pair. */
  readonly kinds: readonly string[];
  readonly optional: boolean;
  readonly repeated: boolean;
}

/** What the grammar says of one instruction or enumerant. */
export interface Rule {
  readonly operands: readonly OperandRule[];
  /** Any one of these enables it. For a capability, these are the ones that it implies. */
  readonly capabilities: readonly number[];
  readonly extensions: readonly string[];
  /** The header word of the first version that has it without an extension; infinite if none has. */
  readonly version: number;
}

const NAMES: Readonly<Record<string, Readonly<Record<string, number>>>> = enumerations;

/** The header word of a version such as `1.4`. */
export function versionWord(version: string): number {
  const [major, minor] = version.split('.').map(Number);
  return (major << 16) | (minor << 8);
}

/** The text of a version's header word. */
export function versionText(word: number): string {
  return `${(word >>> 16) & 0xff}.${(word >>> 8) & 0xff}`;
}

export function isEnumeration(kind: string): boolean {
  return kind in ROWS;
}

/** The enumerants that one operand word stands for: itself, or each set bit of a mask, lowest first. */
export function enumerantsOf(kind: string, word: number): number[] {
  if (word === 0 || !MASKS.includes(kind)) return [word];
  const bits: number[] = [];
  for (let rest = word; rest !== 0; rest &= rest - 1) bits.push((rest & -rest) >>> 0);
  return bits;
}

function decodeRow(row: string): Rule {
  const [operands, capabilities = [], extensions = [], [version = '1.0'] = []] = row
    .split(';')
    .map((field) => (field === '' ? [] : field.split(' ')));
  return {
    operands: operands.map((operand) => ({
      kinds: operand.replace(/[?*]$/, '').split('+'),
      optional: /[?*]$/.test(operand),
      repeated: operand.endsWith('*'),
    })),
    // A few rows name a capability by an alias only, and list its own name as well.
    capabilities: capabilities.filter((name) => name in NAMES.Capability).map((name) => NAMES.Capability[name]),
    extensions,
    version: version === 'None' ? Number.POSITIVE_INFINITY : versionWord(version),
  };
}

/** The grammar, with a memory of the rows that it has decoded. Instructions are the enumeration `Op`. */
export class Grammar {
  readonly #rules = new Map<string, Rule>();
  readonly #names = new Map<string, Map<number, string>>();

  rule(enumeration: string, value: number): Rule {
    const row = ROWS[enumeration][value] ?? '';
    let rule = this.#rules.get(row);
    if (rule === undefined) this.#rules.set(row, (rule = decodeRow(row)));
    return rule;
  }

  name(enumeration: string, value: number): string | undefined {
    let names = this.#names.get(enumeration);
    if (names === undefined) {
      names = new Map(Object.entries(NAMES[enumeration]).map(([name, number]) => [number, name]));
      this.#names.set(enumeration, names);
    }
    return names.get(value);
  }
}
