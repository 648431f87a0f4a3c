// The support table: for each instruction, what is translated, and which forms are refused or unconfirmed.

import type { Form, InstructionDeclaration } from '@ptx2spirv/instructions';
import { Dice } from '../ptxas-comparison/dice.js';
import { Drawer, type Spelling } from '../ptxas-comparison/draw.js';

/**
 * Some declarations have millions of spellings, so each is sampled, and thoroughly if its support depends on its
 * modifiers. Each has its own dice, so that a change to one leaves the other rows alone.
 */
function sample(declaration: InstructionDeclaration): Spelling[] {
  const { unsupported, unconfirmed } = declaration.rules;
  const draws = typeof unsupported === 'function' || typeof unconfirmed === 'function' ? 3000 : 100;
  const drawer = new Drawer(declaration, new Dice(1));
  const spellings = Array.from({ length: draws }, () => drawer.spelling() ?? []).flat();
  return [...new Map(spellings.map((spelling) => [spelling.words.join('.'), spelling])).values()];
}

function code(text: string): string {
  return `\`${text.replaceAll('|', '\\|')}\``;
}

/** Whether a spelling has these modifiers, in this order. */
function has({ words }: Spelling, key: readonly string[]): boolean {
  let position = 0;
  return key.every((word) => (position = words.indexOf(word, position) + 1) > 0);
}

/** The ways to keep so many of some words, in order. */
function selections(words: readonly string[], count: number): string[][] {
  if (count === 0) return [[]];
  return words.flatMap((word, at) => selections(words.slice(at + 1), count - 1).map((rest) => [word, ...rest]));
}

/** Few lists of modifiers such that each marked spelling has one of them, and no other spelling does. */
function tellApart(marked: readonly Spelling[], others: readonly Spelling[]): string {
  const found: string[] = [];
  for (let left = marked; left.length > 0; ) {
    const [{ words, forms }] = left;
    const keys = [1, 2, 3].flatMap((count) => selections(words.slice(1), count));
    const covered = (key: readonly string[]): number => left.filter((spelling) => has(spelling, key)).length;
    const telling = keys.filter((key) => !others.some((other) => has(other, key)));
    const best = telling.sort((first, second) => covered(second) - covered(first)).at(0);
    // With no such list, it is the operands or an absent modifier that set the form apart.
    const { declaration } = forms[0];
    const some = others.some((other) => other.forms[0].declaration === declaration) ? 'some forms of ' : '';
    found.push(best ? code(`.${best.join('.')}`) : some + code(declaration.pattern));
    left = left.filter((spelling) => (best ? !has(spelling, best) : spelling.forms[0].declaration !== declaration));
  }
  return found.sort().join(', ');
}

/** A note for each distinct answer that `remark` gives, with the modifiers that lead to it. */
function notes(spellings: readonly Spelling[], remark: (form: Form) => string | undefined): string[] {
  const remarkOn = ({ forms }: Spelling): string | undefined => remark(forms[0]);
  const plain = spellings.filter((spelling) => remarkOn(spelling) === undefined);
  return [...new Set(spellings.flatMap((spelling) => remarkOn(spelling) ?? []))].map((text) => {
    const marked = spellings.filter((spelling) => remarkOn(spelling) === text);
    return plain.length === 0 ? text : `${tellApart(marked, plain)}: ${text}`;
  });
}

/** The least version and target of the instruction's oldest form. */
function firstLevel(declarations: readonly InstructionDeclaration[]): string {
  const levels = declarations.map(({ rules }) => (rules.since ?? '1.0').split(' | ')[0]);
  return levels.map((level) => (level.startsWith('sm') ? `1.0 ${level}` : level)).sort()[0];
}

/** The table, in Markdown. */
export function supportTable(declarations: readonly InstructionDeclaration[]): string {
  const nameOf = ({ opcode, rules }: InstructionDeclaration): string => rules.name ?? opcode;
  const rows = [...new Set(declarations.map(nameOf))].sort().map((name) => {
    const own = declarations.filter((declaration) => nameOf(declaration) === name);
    const spellings = own.flatMap(sample);
    const translated = spellings.filter(({ forms }) => forms[0].unsupported === undefined);
    const status = translated.length === 0 ? 'no' : translated.length === spellings.length ? 'yes' : 'in part';
    const remarks = [
      ...notes(spellings, (form) => form.unsupported),
      ...notes(translated, (form) => (form.unconfirmed ? 'not confirmed on hardware' : undefined)),
    ];
    return `| ${code(name)} | ${firstLevel(own)} | ${status} | ${remarks.join('<br>')} |\n`;
  });
  return `| Instruction | Since | Translated | Notes |\n| --- | --- | --- | --- |\n${rows.join('')}`;
}
