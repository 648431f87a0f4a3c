// Finds the forms of a mnemonic. A module has few distinct mnemonics, so each is worked out once, and the patterns of
// an opcode are read only when it is first met.

import { didYouMean } from '@ptx2spirv/ast';
import { chooseModifiers, findBrokenRule } from './assign-modifiers.js';
import type { InstructionDeclaration } from './declaration.js';
import { type Candidate, explainMnemonic, type MnemonicProblem } from './explain-mnemonic.js';
import { type Form, resolveForms } from './form.js';
import { parsePattern } from './pattern.js';

/** What a mnemonic may be. */
export interface MnemonicMatch {
  /** To be told apart by their operands. */
  readonly forms: readonly Form[];
  /** Why there are no forms; or if there are only removed ones, why it is not a current one. */
  readonly problem: MnemonicProblem | undefined;
}

/** A set of declarations, indexed for matching. */
export class FormTable {
  private readonly declarations: Map<string, InstructionDeclaration[]> = new Map();
  private readonly candidates: Map<string, readonly Candidate[]> = new Map();
  private readonly matches: Map<string, MnemonicMatch> = new Map();

  /** Earlier declarations are tried first, so a plugin's go ahead of the built-in ones that they replace. */
  constructor(declarations: Iterable<InstructionDeclaration>) {
    for (const declaration of declarations) {
      const others = this.declarations.get(declaration.opcode);
      if (others === undefined) this.declarations.set(declaration.opcode, [declaration]);
      else others.push(declaration);
    }
  }

  /** Looks up a mnemonic such as `ld.global.v2.f32`. */
  match(mnemonic: string): MnemonicMatch {
    let match = this.matches.get(mnemonic);
    if (match === undefined) {
      match = this.search(mnemonic);
      this.matches.set(mnemonic, match);
    }
    return match;
  }

  private candidatesOf(opcode: string): readonly Candidate[] | undefined {
    let candidates = this.candidates.get(opcode);
    if (candidates === undefined) {
      candidates = this.declarations.get(opcode)?.map((declaration) => ({ declaration, ...parsePattern(declaration) }));
      if (candidates !== undefined) this.candidates.set(opcode, candidates);
    }
    return candidates;
  }

  private search(mnemonic: string): MnemonicMatch {
    const [opcode, ...words] = mnemonic.split('.');
    const candidates = this.candidatesOf(opcode);
    if (candidates === undefined) {
      const help = didYouMean(opcode, this.declarations.keys());
      return { forms: [], problem: { code: 'unknown-opcode', message: `unknown instruction \`${opcode}\``, help } };
    }
    const forms: Form[] = [];
    let brokenRule: string | undefined;
    for (const candidate of candidates) {
      const { declaration, slots } = candidate;
      if (!`${mnemonic}.`.startsWith(`${declaration.rules.name ?? opcode}.`)) continue;
      const choice = chooseModifiers(declaration, slots, words);
      if (choice === undefined) continue;
      const message = findBrokenRule(choice);
      if (message === undefined) forms.push(...resolveForms(choice, candidate));
      else brokenRule ??= message;
    }
    if (forms.some((form) => form.removed === undefined)) return { forms, problem: undefined };
    if (brokenRule !== undefined) return { forms, problem: { code: 'conflicting-modifiers', message: brokenRule } };
    const others = candidates.filter(({ declaration }) => forms.every((form) => form.declaration !== declaration));
    return { forms, problem: others.length === 0 ? undefined : explainMnemonic(opcode, words, others) };
  }
}
