// Computations. The IR's evaluator says what each one gives; the commonest have a shortcut that works
// on the frame's words in place.

import { type Computation, evaluatorFor, type ResultType, type Type, type Value } from '@ptx2spirv/ir';
import type { Step } from '../code/routine.js';
import { junkOf, keepsWords, type Slots } from '../code/slots.js';
import { type Frame, isWide, type Lanes, UPPER } from '../threads/frame.js';
import { FLOAT_SHORTCUTS } from './float-shortcuts.js';
import { INTEGER_SHORTCUTS } from './integer-shortcuts.js';

/** Computes into the slot `d` from the slots `a`, `b` and `c`, none of which overlaps it. */
export type Shortcut = (frame: Frame, lanes: Lanes, d: number, a: number, b: number, c: number) => void;

/** Keyed by an operation and the type of its first operand, and for a conversion that of its result. */
export type Shortcuts = Readonly<
  Partial<Record<`${Computation} ${Type}` | `${Computation} ${Type} ${Type}`, Shortcut>>
>;

/** The same operation does for every type that fits in a word, since narrow values are extended by zeros. */
const WIDTH_BLIND: readonly Computation[] = [
  'and',
  'or',
  'xor',
  'equal',
  'notEqual',
  'lessUnsigned',
  'lessOrEqualUnsigned',
];

export function copyStep(destination: number, source: number, type: ResultType): Step {
  const wide = isWide(type);
  return ({ words }, lanes) => {
    for (const lane of lanes) words[destination + lane] = words[source + lane];
    if (wide) for (const lane of lanes) words[destination + UPPER + lane] = words[source + UPPER + lane];
  };
}

export function computationStep(operation: Computation, instruction: Value, slots: Slots): Step {
  const [a, b = a, c = a] = instruction.operands.map((operand) => slots.of(operand));
  const d = slots.of(instruction);
  const type = instruction.type as Type;
  if (keepsWords(instruction)) return copyStep(d, a, type);
  if (operation === 'select') return selectStep(d, a, b, c, isWide(type));

  const operandType = instruction.operands[0].type as Type;
  const keyType = WIDTH_BLIND.includes(operation) && !isWide(operandType) ? 'i32' : operandType;
  const key =
    type === operandType || type === 'bool'
      ? (`${operation} ${keyType}` as const)
      : (`${operation} ${keyType} ${type}` as const);
  const shortcut = INTEGER_SHORTCUTS[key] ?? FLOAT_SHORTCUTS[key];
  if (shortcut !== undefined) return (frame, lanes) => shortcut(frame, lanes, d, a, b, c);

  const evaluate = evaluatorFor(operation, type, operandType);
  const [wideA, wideB = false, wideC = false] = instruction.operands.map((operand) => isWide(operand.type));
  const divides = /^(divide|remainder)/.test(operation);
  const junk = junkOf(type);
  return (frame, lanes, warp) => {
    for (const lane of lanes) {
      const bits = evaluate(frame.read(a + lane, wideA), frame.read(b + lane, wideB), frame.read(c + lane, wideC));
      // Other operations only give an unspecified value outside their precondition, which may go unused.
      if (bits === undefined && divides) {
        warp.fail('undefinedBehaviour', 'divided by zero, or the least integer by -1', lane, instruction.line);
      }
      frame.write(d + lane, bits ?? junk);
    }
  };
}

function selectStep(d: number, condition: number, whenTrue: number, whenFalse: number, wide: boolean): Step {
  return ({ words }, lanes) => {
    for (const lane of lanes) {
      const source = (words[condition + lane] === 0 ? whenFalse : whenTrue) + lane;
      words[d + lane] = words[source];
      if (wide) words[d + UPPER + lane] = words[source + UPPER];
    }
  };
}
