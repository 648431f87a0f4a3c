// Reads a declaration's pattern. A mistake in one is its author's, so it throws rather than reports.

import type { InstructionDeclaration } from './declaration.js';

/** A place for one modifier. */
export interface ModifierSlot {
  readonly name: string;
  readonly words: readonly string[];
  readonly optional: boolean;
  /** Whether it is the single word `name`, rather than a choice from a list. */
  readonly literal: boolean;
}

/** An operand as the pattern writes it, before any modifier is known. */
export interface OperandPattern {
  readonly name: string;
  readonly mark: 'plain' | 'immediate' | 'address' | 'group';
  /** The `!` or `-` that may come before it. */
  readonly negation: '!' | '-' | undefined;
  /** What is between `<` and `>`. */
  readonly length: string | undefined;
  /** The name of its list of selectors. */
  readonly selector: string | undefined;
  /** What follows the colon. */
  readonly annotation: string | undefined;
  /** The members of a group, or the predicate after `|`. */
  readonly parts: readonly OperandPattern[];
}

/** A whole pattern. */
export interface Pattern {
  readonly slots: readonly ModifierSlot[];
  /** One list for each way to keep or leave out the optional operands, the shortest first. */
  readonly operandLists: readonly (readonly OperandPattern[])[];
}

/** The error for a declaration that is written wrongly. */
export function mistakeIn({ pattern }: InstructionDeclaration, problem: string): TypeError {
  return new TypeError(`in the instruction \`${pattern}\`: ${problem}`);
}

/** The words that a declaration lists under `name`. */
export function choicesOf({ rules }: InstructionDeclaration, name: string): readonly string[] | undefined {
  const value: unknown = (rules as Readonly<Record<string, unknown>>)[name];
  return Array.isArray(value) ? value : undefined;
}

/** The modifiers of a declaration, in the order of its pattern. */
export function modifierSlots(declaration: InstructionDeclaration): ModifierSlot[] {
  const text = declaration.pattern.split(' ', 1)[0].slice(declaration.opcode.length);
  if (!/^(?:\.[\w:]+|\{\.[\w:]+\})*$/.test(text)) throw mistakeIn(declaration, `cannot read the modifiers \`${text}\``);
  return Array.from(text.matchAll(/(\{?)\.([\w:]+)/g), ([, brace, name]) => {
    const words = choicesOf(declaration, name);
    return { name, words: words ?? [name], optional: brace !== '', literal: words === undefined };
  });
}

function expandOptions(text: string): string[] {
  const open = text.search(/\{[,|]/);
  if (open < 0) return [text];
  let close = open;
  for (let depth = 1; depth > 0 && close < text.length; ) {
    const character = text[++close];
    depth += character === '{' ? 1 : character === '}' ? -1 : 0;
  }
  const [before, inside, after] = [text.slice(0, open), text.slice(open + 1, close), text.slice(close + 1)];
  return [...expandOptions(before + after), ...expandOptions(before + inside + after)];
}

function parseOperand(declaration: InstructionDeclaration, text: string): OperandPattern {
  const blank = { negation: undefined, length: undefined, selector: undefined, annotation: undefined, parts: [] };
  const address = /^\[(\w+)\](?::(\w+))?$/.exec(text);
  if (address !== null) return { ...blank, name: address[1], mark: 'address', annotation: address[2] };
  if (text.startsWith('[')) {
    const parts = parseOperands(declaration, text.slice(1, -1));
    return { ...blank, name: parts[0].name, mark: 'group', parts };
  }
  const found = /^(#)?(?:\{([!-])\})?(\w+)(?:<(\w*)>)?(?:\{\.(\w+)\})?(?::(\w+))?(?:\|(\w+))?$/.exec(text);
  if (found === null) throw mistakeIn(declaration, `cannot read the operand \`${text}\``);
  const [, hash, negation, name, length, selector, annotation, second] = found;
  return {
    name,
    mark: hash === undefined ? 'plain' : 'immediate',
    negation: negation as '!' | '-' | undefined,
    length,
    selector,
    annotation,
    parts: second === undefined ? [] : [{ ...blank, name: second, mark: 'plain', annotation: 'pred' }],
  };
}

function parseOperands(declaration: InstructionDeclaration, text: string): OperandPattern[] {
  // A comma inside square brackets belongs to its group.
  return text === '' ? [] : text.split(/, (?![^[]*\])/).map((operand) => parseOperand(declaration, operand));
}

const RULE_NAMES: RegExp =
  /^(?:name|first|operands|since|sinceWith|removed|needs|check|checkOperands|unsupported|unconfirmed|lower)$/;

export function parsePattern(declaration: InstructionDeclaration): Pattern {
  const { pattern, rules } = declaration;
  for (const key of Object.keys(rules)) {
    const known = choicesOf(declaration, key) === undefined ? RULE_NAMES.test(key) : pattern.includes(`.${key}`);
    if (!known) throw mistakeIn(declaration, `\`${key}\` is neither a rule nor a list that the pattern uses`);
  }
  const space = pattern.indexOf(' ');
  const operandLists = expandOptions(space < 0 ? '' : pattern.slice(space + 1))
    .map((text) => parseOperands(declaration, text))
    .sort((first, second) => first.length - second.length);
  return { slots: modifierSlots(declaration), operandLists };
}
