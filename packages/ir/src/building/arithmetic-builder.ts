// The part of the builder that computes. The commonest operations have a method each; `unary`,
// `binary`, `compare` and `convert` reach the rest by name.

import { fold } from '../folding/fold.js';
import type { Comparison, Computation, Conversion, FloatOperation, IntegerOperation } from '../operations.js';
import type { Value } from '../program.js';
import { type IntegerType, integerOfWidth, type ResultType, type Type, widthOf } from '../types.js';
import { FlowBuilder, type Operand } from './flow-builder.js';

/** Appends computations, folding those whose result is plain. */
export class ArithmeticBuilder extends FlowBuilder {
  /** Any computation. The result may be a constant, or a value that already exists. */
  compute(operation: Computation, type: ResultType, operands: Value[]): Value {
    return fold(this, operation, type, operands) ?? this.append(operation, type, operands, undefined);
  }

  /** An operation with one operand, whose type it keeps. */
  unary(operation: IntegerOperation | FloatOperation, value: Value): Value {
    return this.compute(operation, value.type, [value]);
  }

  /** An operation with two operands of one type, which it keeps. At least one must be a value. */
  binary(operation: IntegerOperation | FloatOperation, left: Operand, right: Operand): Value {
    const operands = this.pair(left, right);
    return this.compute(operation, operands[0].type, operands);
  }

  /** A comparison of two operands. At least one must be a value. */
  compare(operation: Exclude<Comparison, 'isNan'>, left: Operand, right: Operand): Value {
    return this.compute(operation, 'bool', this.pair(left, right));
  }

  /** A conversion to a type. A value that has that type already is given back. */
  convert(operation: Conversion, value: Value, type: Type): Value {
    return value.type === type ? value : this.compute(operation, type, [value]);
  }

  /** The wrapping sum. */
  add(left: Operand, right: Operand): Value {
    return this.binary('add', left, right);
  }

  /** The wrapping difference. */
  subtract(left: Operand, right: Operand): Value {
    return this.binary('subtract', left, right);
  }

  /** The low half of the product. */
  multiply(left: Operand, right: Operand): Value {
    return this.binary('multiply', left, right);
  }

  /** Bitwise or logical and. */
  and(left: Operand, right: Operand): Value {
    return this.binary('and', left, right);
  }

  /** Bitwise or logical or. */
  or(left: Operand, right: Operand): Value {
    return this.binary('or', left, right);
  }

  /** Bitwise or logical exclusive or. */
  xor(left: Operand, right: Operand): Value {
    return this.binary('xor', left, right);
  }

  /** The rounded sum. */
  floatAdd(left: Operand, right: Operand): Value {
    return this.binary('floatAdd', left, right);
  }

  /** The rounded difference. */
  floatSubtract(left: Operand, right: Operand): Value {
    return this.binary('floatSubtract', left, right);
  }

  /** The rounded product. */
  floatMultiply(left: Operand, right: Operand): Value {
    return this.binary('floatMultiply', left, right);
  }

  /** Bitwise or logical not. */
  not(value: Value): Value {
    return this.unary('not', value);
  }

  /** Shifts left by an i32 count that is less than the width. */
  shiftLeft(value: Value, count: Operand): Value {
    return this.compute('shiftLeft', value.type, [value, this.operand('i32', count)]);
  }

  /** Shifts right, copying the sign, by an i32 count that is less than the width. */
  shiftRightSigned(value: Value, count: Operand): Value {
    return this.compute('shiftRightSigned', value.type, [value, this.operand('i32', count)]);
  }

  /** Shifts right, filling with zeros, by an i32 count that is less than the width. */
  shiftRightUnsigned(value: Value, count: Operand): Value {
    return this.compute('shiftRightUnsigned', value.type, [value, this.operand('i32', count)]);
  }

  /** Whether two integers are equal. */
  equal(left: Operand, right: Operand): Value {
    return this.compare('equal', left, right);
  }

  /** Whether two integers differ. */
  notEqual(left: Operand, right: Operand): Value {
    return this.compare('notEqual', left, right);
  }

  /** `left < right`, with signs. */
  lessSigned(left: Operand, right: Operand): Value {
    return this.compare('lessSigned', left, right);
  }

  /** `left < right`, without signs. */
  lessUnsigned(left: Operand, right: Operand): Value {
    return this.compare('lessUnsigned', left, right);
  }

  /** `left * right + addend`, rounded once. */
  fusedMultiplyAdd(left: Value, right: Operand, addend: Operand): Value {
    const { type } = left;
    return this.compute('fusedMultiplyAdd', type, [left, this.operand(type, right), this.operand(type, addend)]);
  }

  /** Whether a float is NaN. */
  isNan(value: Value): Value {
    return this.compute('isNan', 'bool', [value]);
  }

  /** One of two operands, by a `bool`. Two numbers are taken as i32. */
  select(condition: Value, whenTrue: Operand, whenFalse: Operand): Value {
    const [first, second] = this.pair(whenTrue, whenFalse);
    return this.compute('select', first.type, [condition, first, second]);
  }

  /** The same bits, as another type of the same width. */
  bitcast(value: Value, type: Type): Value {
    return this.convert('bitcast', value, type);
  }

  /** The bits of a float or an integer, as an integer. */
  asInteger(value: Value): Value {
    return this.bitcast(value, integerOfWidth(widthOf(value.type)));
  }

  /** An integer in another width: cut short, or extended with zeros or with its sign. */
  resize(value: Value, type: IntegerType, signed: boolean = false): Value {
    const extension = signed ? 'signExtend' : 'zeroExtend';
    return this.convert(widthOf(type) < widthOf(value.type) ? 'truncate' : extension, value, type);
  }

  /** The integer that these values' bits make up, the first being the lowest. */
  concatenate(parts: readonly Value[]): Value {
    const width = widthOf(parts[0].type);
    const type = integerOfWidth(width * parts.length);
    return parts
      .map((part, index) => this.shiftLeft(this.resize(this.asInteger(part), type), index * width))
      .reduce((whole, part) => this.or(whole, part));
  }

  /** The value of a type whose bits start at a bit of a value that is at least as wide. */
  slice(value: Value, firstBit: Operand, type: Type): Value {
    const shifted = this.shiftRightUnsigned(this.asInteger(value), firstBit);
    return this.bitcast(this.resize(shifted, integerOfWidth(widthOf(type))), type);
  }

  /** The same bits, lowest first, as values of another type. */
  regroup(values: readonly Value[], type: Type): Value[] {
    const [from, to] = [widthOf(values[0].type), widthOf(type)];
    return Array.from({ length: (values.length * from) / to }, (_, index) =>
      to <= from
        ? this.slice(values[Math.floor((index * to) / from)], (index * to) % from, type)
        : this.bitcast(this.concatenate(values.slice((index * to) / from, ((index + 1) * to) / from)), type),
    );
  }

  /** Builds a loop whose i32 index runs from 0 to `count - 1`. */
  repeat(count: Operand, body: (index: Value) => void): void {
    const counter = this.register(this.constant('i32', 0));
    this.while(
      () => this.lessUnsigned(this.get(counter), count),
      () => {
        const index = this.get(counter);
        body(index);
        this.set(counter, this.add(index, 1));
      },
    );
  }

  private pair(left: Operand, right: Operand): Value[] {
    const type = typeof left === 'object' ? left.type : typeof right === 'object' ? right.type : 'i32';
    return [this.operand(type, left), this.operand(type, right)];
  }
}
