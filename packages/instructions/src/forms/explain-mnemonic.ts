// Says what is wrong with a mnemonic that no form takes, by way of the form that comes closest.

import { didYouMean } from '@ptx2spirv/ast';
import { listModifiers, openSlots } from './assign-modifiers.js';
import { namesType, spaceNamed } from './data-types.js';
import type { InstructionDeclaration } from './declaration.js';
import type { ModifierSlot, Pattern } from './pattern.js';

/** Why a mnemonic is not valid. */
export interface MnemonicProblem {
  readonly code: 'unknown-opcode' | 'unknown-modifier' | 'conflicting-modifiers' | 'missing-modifier';
  readonly message: string;
  readonly help?: string | undefined;
  /** The index of the modifier at fault, if one is. */
  readonly modifier?: number;
}

/** A declaration with its pattern read. */
export interface Candidate extends Pattern {
  readonly declaration: InstructionDeclaration;
}

interface Fit {
  readonly candidate: Candidate;
  readonly filled: readonly (number | undefined)[];
  readonly extra: readonly number[];
  readonly missing: readonly ModifierSlot[];
  readonly cost: number;
}

function fit(candidate: Candidate, words: readonly string[]): Fit {
  const { slots } = candidate;
  const filled = new Array<number | undefined>(slots.length).fill(undefined);
  const extra: number[] = [];
  for (let index = 0; index < words.length; index++) {
    const [slot] = openSlots(slots, words, index, filled);
    if (slot === undefined) extra.push(index);
    else filled[slot] = index;
  }
  const missing = slots.filter((slot, at) => !slot.optional && filled[at] === undefined);
  // People seldom get the type wrong, so a form with the same types is closer than one with the same flags.
  const cost = extra.reduce((sum, index) => sum + (namesType(words[index]) ? 5 : 3), 2 * missing.length);
  return { candidate, filled, extra, missing, cost };
}

function takes({ slots }: Candidate, word: string): boolean {
  return slots.some((slot) => slot.words.includes(word));
}

/** A test for the modifiers that are of a kind with `word`: state spaces, `v2` and `v4`, or those of one prefix. */
function isKin(word: string): (other: string) => boolean {
  const stem = (text: string): string => text.replace(/::.*|\d+$/, '');
  if (!word.includes('::') && spaceNamed(word) !== undefined) return (other) => spaceNamed(other) === other;
  return (other) => stem(other) === stem(word);
}

function explainUnknown(name: string, words: readonly string[], index: number, fits: Fit[]): MnemonicProblem {
  const word = words[index];
  const wanted = fits.flatMap(({ missing }) => missing.flatMap((slot) => slot.words));
  const known = fits.flatMap(({ candidate }) => candidate.slots.flatMap((slot) => slot.words));
  const [{ candidate, missing }] = fits;
  const lacksType = missing.some((slot) => namesType(slot.words[0]));
  const kin = lacksType && /^[a-z]+\d+$/.test(word) ? wanted.filter(namesType) : known.filter(isKin(word));
  const nearest = didYouMean(word, wanted, '.') ?? didYouMean(word, known, '.');
  const offer = kin.length === 0 ? undefined : `\`${name}\` takes ${listModifiers(kin)}`;
  // A type or a number that is one key away is no likelier than any other.
  const help = (/\d$/.test(word) ? (offer ?? nearest) : (nearest ?? offer)) ?? closestForm(candidate);
  const message = `\`${name}\` has no ${namesType(word) ? 'type' : 'modifier'} \`.${word}\``;
  return { code: 'unknown-modifier', message, help, modifier: index };
}

function explainExtra(name: string, words: readonly string[], fits: Fit[]): MnemonicProblem {
  const [{ candidate, filled, extra }] = fits;
  const [modifier] = extra;
  const word = words[modifier];
  const problem = { code: 'conflicting-modifiers', modifier, help: closestForm(candidate) } as const;
  const taken = filled[candidate.slots.findIndex((slot) => slot.words.includes(word))];
  if (taken !== undefined && words[taken] === word) return { ...problem, message: `\`.${word}\` is repeated` };
  const apart = (other: string): boolean => !fits.some((f) => takes(f.candidate, word) && takes(f.candidate, other));
  const rival = taken === undefined ? words.find(apart) : words[taken];
  const others = rival === undefined ? 'the other modifiers' : `\`.${rival}\``;
  return { ...problem, message: `\`${name}\` cannot take \`.${word}\` together with ${others}` };
}

function closestForm({ declaration }: Candidate): string {
  return `the closest form is \`${declaration.pattern}\``;
}

/** Explains a mnemonic whose opcode has these candidates, none of whose slots its words fit. */
export function explainMnemonic(opcode: string, words: readonly string[], all: readonly Candidate[]): MnemonicProblem {
  const fits = all.map((candidate) => fit(candidate, words)).sort((first, second) => first.cost - second.cost);
  const [best] = fits;
  const mnemonic = [opcode, ...words].join('.');
  const fullName = best.candidate.declaration.rules.name ?? opcode;
  const name = mnemonic.startsWith(fullName) ? fullName : opcode;

  const unknown = words.findIndex((word) => !all.some((candidate) => takes(candidate, word)));
  if (unknown >= 0) return explainUnknown(name, words, unknown, fits);
  if (best.extra.length > 0) return explainExtra(name, words, fits);
  if (best.missing.length === 0) {
    return { code: 'conflicting-modifiers', message: `the words of \`${fullName}\` must come first, in that order` };
  }
  const wanted = fits.flatMap(({ cost, missing }) => (cost === best.cost ? (missing[0]?.words ?? []) : []));
  const message = `\`${mnemonic}\` needs ${wanted.every(namesType) ? 'a type: ' : ''}${listModifiers(wanted)}`;
  const help = wanted.includes('rn') ? 'did you mean `.rn`, which rounds to nearest?' : closestForm(best.candidate);
  return { code: 'missing-modifier', message, help };
}
