// Small changes to a valid statement. Most make it invalid; which ones do is for ptxas to say.

import type { Dice } from './dice.js';
import type { Header } from './headers.js';
import { REGISTER_TYPES, type Statement } from './statements.js';

export interface Materials {
  readonly dice: Dice;
  readonly headers: readonly Header[];
  /** The modifiers of all the opcode's forms. */
  readonly relatives: readonly string[];
}

type Change = (statement: Statement, materials: Materials) => Partial<Statement>;

// biome-ignore format: one line for each family
const COMMON_MODIFIERS: readonly string[] = [
  'rn', 'rz', 'rni', 'ftz', 'sat', 'relu', 'approx', 'lo', 'wide', 'cc', 'NaN', 'satfinite',
  'global', 'shared', 'local', 'const', 'shared::cta', 'shared::cluster',
  'relaxed', 'acquire', 'volatile', 'cta', 'gpu', 'sync', 'aligned', 'uni', 'v2', 'v4',
];

const TYPES: readonly string[] = [...REGISTER_TYPES, 'bf16', 'bf16x2', 'tf32', 'u16x2'];
const CONSTANTS: readonly string[] = ['0', '1', '-1', '7', '33', '256', '1.5', '0f3f800000', '0d3ff0000000000000'];
const NAMES: readonly string[] = [
  'in_global',
  'in_shared',
  'in_local',
  'in_const',
  'callee',
  '%tid.x',
  '%v2',
  '%v4',
  'a_texref',
];
const ADDRESSES: readonly string[] = ['%b32', '%b16', '%f64', '%u64+8', '%s64+-8', '64', ...NAMES.slice(0, 4)];

function changeOperand(change: (operand: string, dice: Dice) => string): Change {
  return ({ operands }, { dice }) => {
    if (operands.length === 0) return {};
    const index = dice.below(operands.length);
    return { operands: operands.with(index, change(operands[index], dice)) };
  };
}

/** Changes all of an operand's registers of one type, so that the elements of a list stay alike. */
function changeRegisters(change: (register: string, dice: Dice) => string): Change {
  return changeOperand((operand, dice) => {
    const register = dice.pick(operand.match(/%\w+/g) ?? ['%']);
    return operand.replaceAll(new RegExp(`${register}\\b`, 'g'), change(register, dice));
  });
}

function registerOf(type: string): string {
  return REGISTER_TYPES.includes(type) ? `%${type}` : type === 'bf16' ? '%b16' : '%b32';
}

/** Each kind of change, by the name that reports give it. */
export const CHANGES: Readonly<Record<string, Change>> = {
  header: (_, { dice, headers }) => ({ header: dice.pick(headers) }),
  'modifier dropped': ({ words }, { dice }) => ({ words: words.toSpliced(1 + dice.below(words.length), 1) }),
  'modifier added': ({ words }, { dice, relatives }) => {
    const others = [...COMMON_MODIFIERS, ...relatives, ...relatives].filter((word) => !words.includes(word));
    return { words: [...words, dice.pick(others)] };
  },
  'modifier replaced': ({ words }, { dice, relatives }) =>
    words.length > 1 ? { words: words.with(1 + dice.below(words.length - 1), dice.pick(relatives)) } : {},
  'modifier moved': ({ words }, { dice }) => {
    const index = 1 + dice.below(words.length);
    return { words: [...words.toSpliced(index, 1), ...words.slice(index, index + 1)] };
  },
  'type replaced': ({ words, operands }, { dice }) => {
    const types = words.filter((word) => TYPES.includes(word));
    if (types.length === 0) return {};
    const [from, to] = [dice.pick(types), dice.pick(TYPES)];
    return {
      words: words.map((word) => (word === from ? to : word)),
      operands: operands.map((operand) => operand.replaceAll(registerOf(from), registerOf(to))),
    };
  },
  'operand dropped': ({ operands }) => ({ operands: operands.slice(0, -1) }),
  'operand added': ({ operands }, { dice }) => ({ operands: [...operands, dice.pick(['%b32', '%pred', '%b64', '1'])] }),
  'register type': changeRegisters((_, dice) => `%${dice.pick(REGISTER_TYPES)}`),
  constant: changeOperand((operand, dice) => (/^[%\d-]/.test(operand) ? dice.pick(CONSTANTS) : operand)),
  name: changeOperand((operand, dice) => (operand.startsWith('[') ? operand : dice.pick(NAMES))),
  address: changeOperand((operand, dice) => (/^\[[^,]*$/.test(operand) ? `[${dice.pick(ADDRESSES)}]` : operand)),
  handle: changeOperand((operand, dice) =>
    operand.replace(/a_\w+/, dice.pick(['%b64', '%b32', 'a_texref', 'a_surfref'])),
  ),
  sink: changeOperand((operand) => operand.replace(/%\w+/, '_')),
  negation: changeOperand((operand, dice) => (operand.startsWith('%') ? dice.pick(['!', '-']) + operand : operand)),
  'list element': changeOperand((operand, dice) =>
    operand.replace(/\{(%\w+), /, (_, first) => dice.pick(['{', `{${first}, ${first}, `, '{1, ', '{1.5, '])),
  ),
  braces: changeOperand((operand) =>
    operand.startsWith('%') ? `{${operand}}` : operand.replace(/^\{(%\w+)\}$/, '$1'),
  ),
};
