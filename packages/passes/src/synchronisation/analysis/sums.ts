// Takes an i32 apart into a sum of multiples, seeing through the shifts and the `or`s of distinct bits that compilers
// write addresses with.

import type { Value } from '@ptx2spirv/ir';

/** Expressions are followed this deep. What lies below is taken whole. */
const DEEPEST: number = 12;
const MOST_STEPS: number = 64;
const THREAD_BITS: number = 1023;

/** A sum that wraps at 32 bits. */
export interface Sum {
  /** The factor of each term. */
  readonly terms: ReadonlyMap<Value, number>;
  readonly constant: number;
}

/** Takes a value apart, as far as the values that `isWhole` picks. */
export function sumOf(value: Value, isWhole: (value: Value) => boolean): Sum {
  const terms = new Map<Value, number>();
  const known = new Map<Value, number>();
  let constant = 0;
  let steps = 0;
  const add = (part: Value, factor: number): void => {
    const { operation, operands } = part;
    const [left, right] = operands;
    const isOpen = steps++ < MOST_STEPS && !isWhole(part);
    const scales = isOpen && (operation === 'shiftLeft' || operation === 'multiply') && right.operation === 'constant';
    const joins = operation === 'or' || operation === 'xor';
    if (operation === 'constant') {
      constant = (constant + Math.imul(Number(part.data), factor)) | 0;
    } else if (scales) {
      add(left, operation === 'multiply' ? Math.imul(factor, Number(right.data)) : factor << Number(right.data));
    } else if (
      isOpen &&
      (operation === 'add' || (joins && (possibleOnes(left, known) & possibleOnes(right, known)) === 0))
    ) {
      add(left, factor);
      add(right, factor);
    } else {
      terms.set(part, ((terms.get(part) ?? 0) + factor) | 0);
    }
  };
  add(value, 1);
  return { terms, constant };
}

/** The bits of an i32 that may be set. */
function possibleOnes(value: Value, known: Map<Value, number>, depth: number = 0): number {
  if (value.operation === 'constant') return Number(value.data) | 0;
  if (value.operation === 'system') return value.data.startsWith('thread') ? THREAD_BITS : -1;
  if (depth === DEEPEST || value.type !== 'i32' || value.operation === 'phi' || value.operands.length !== 2) return -1;
  let ones = known.get(value);
  if (ones === undefined) {
    const [left, right] = value.operands.map((operand) => possibleOnes(operand, known, depth + 1));
    known.set(value, (ones = combineOnes(value, left, right)));
  }
  return ones;
}

function combineOnes({ operation, operands }: Value, left: number, right: number): number {
  const isCounted = operands[1].operation === 'constant';
  const either = left | right;
  switch (operation) {
    case 'and':
      return left & right;
    case 'or':
    case 'xor':
      return either;
    case 'add':
      // A carry can run from the lowest bit that either has to one past the highest.
      return (left & right) === 0 ? either : -(either & -either) & (-1 >>> Math.max(Math.clz32(either) - 1, 0));
    case 'shiftLeft':
      return isCounted ? left << right : -1;
    case 'shiftRightUnsigned':
      return isCounted ? (left >>> right) | 0 : -1;
    case 'shiftRightSigned':
      return isCounted ? left >> right : -1;
    default:
      return -1;
  }
}
