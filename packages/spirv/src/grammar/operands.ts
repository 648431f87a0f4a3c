// Splits an instruction's words into operands by the grammar. Enumerants and embedded opcodes bring their own.

import { stringWordCount } from '../binary/strings.js';
import { enumerantsOf, type Grammar, isEnumeration, Kind, type OperandRule } from './grammar.js';

/** What the rest of the module says about the instruction. */
export interface OperandContext {
  /** The length of a `Kind.typedNumber`. */
  readonly numberWords: number;
  /** For `OpExtInst`, the enumeration of its set, if the grammar has it. */
  readonly extendedSet?: string | undefined;
}

/** Calls `visit` with the kind and the range of each operand. Returns false if the words do not fit the grammar. */
export function visitOperands(
  grammar: Grammar,
  opcode: number,
  words: ArrayLike<number>,
  context: OperandContext,
  visit: (kind: string, start: number, end: number) => void,
): boolean {
  let at = 0;

  const take = (kind: string): boolean => {
    const start = at;
    at += kind === Kind.string ? stringWordCount(words, at) : kind === Kind.typedNumber ? context.numberWords : 1;
    if (at > words.length) return false;
    visit(kind, start, at);
    const word = words[start];
    if (kind === Kind.opcode) {
      const { operands } = grammar.rule('Op', word);
      // The embedded instruction has no type or result of its own, and cannot embed another.
      return word !== opcode && takeAll(operands.slice(2));
    }
    if (kind === Kind.extendedOpcode && context.extendedSet !== undefined) {
      return takeAll(grammar.rule(context.extendedSet, word).operands);
    }
    if (!isEnumeration(kind)) return true;
    return enumerantsOf(kind, word).every((enumerant) => takeAll(grammar.rule(kind, enumerant).operands));
  };

  const takeAll = (rules: readonly OperandRule[]): boolean => {
    for (const { kinds, optional, repeated } of rules) {
      if (optional && at === words.length) continue;
      do {
        if (!kinds.every(take)) return false;
      } while (repeated && at < words.length);
    }
    return true;
  };

  return takeAll(grammar.rule('Op', opcode).operands) && at === words.length;
}
