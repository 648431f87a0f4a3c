// The types that each computation takes and gives.

import type { Computation, Operation } from '../operations.js';
import { isFloat, isInteger, type ResultType, widthOf } from '../types.js';

/** Whether a computation may give this type from operands of these. */
type Signature = (result: ResultType, operands: readonly ResultType[]) => boolean;
type TypeTest = (type: ResultType) => boolean;

const isLogical: TypeTest = (type) => type === 'bool' || isInteger(type);
const isNumber: TypeTest = (type) => isInteger(type) || isFloat(type);
const isI32: TypeTest = (type) => type === 'i32';
const isF32: TypeTest = (type) => type === 'f32';
const isLongInteger: TypeTest = (type) => type === 'i32' || type === 'i64';
const isLongFloat: TypeTest = (type) => type === 'f32' || type === 'f64';

function uniform(test: TypeTest, count: number): Signature {
  return (result, operands) => test(result) && operands.length === count && operands.every((type) => type === result);
}

function comparison(test: TypeTest, count: number = 2): Signature {
  return (result, operands) => result === 'bool' && uniform(test, count)(operands[0], operands);
}

/** `growths` are the signs that the change in width may have. */
function conversion(from: TypeTest, to: TypeTest, growths: readonly number[] = [-1, 0, 1]): Signature {
  return (result, operands) =>
    operands.length === 1 &&
    from(operands[0]) &&
    to(result) &&
    growths.includes(Math.sign(widthOf(result) - widthOf(operands[0])));
}

const shift: Signature = (result, operands) => isInteger(result) && operands.join() === `${result},i32`;

const SIGNATURES: Readonly<Record<Computation, Signature>> = {
  add: uniform(isInteger, 2),
  subtract: uniform(isInteger, 2),
  multiply: uniform(isInteger, 2),
  multiplyHighSigned: uniform(isInteger, 2),
  multiplyHighUnsigned: uniform(isInteger, 2),
  divideSigned: uniform(isInteger, 2),
  divideUnsigned: uniform(isInteger, 2),
  remainderSigned: uniform(isInteger, 2),
  remainderUnsigned: uniform(isInteger, 2),
  minimumSigned: uniform(isInteger, 2),
  minimumUnsigned: uniform(isInteger, 2),
  maximumSigned: uniform(isInteger, 2),
  maximumUnsigned: uniform(isInteger, 2),
  and: uniform(isLogical, 2),
  or: uniform(isLogical, 2),
  xor: uniform(isLogical, 2),
  not: uniform(isLogical, 1),
  shiftLeft: shift,
  shiftRightSigned: shift,
  shiftRightUnsigned: shift,
  bitReverse: uniform(isI32, 1),
  countOnes: uniform(isI32, 1),
  countLeadingZeros: uniform(isI32, 1),
  dotProductSigned: uniform(isI32, 2),
  dotProductUnsigned: uniform(isI32, 2),
  dotProductMixed: uniform(isI32, 2),

  floatAdd: uniform(isFloat, 2),
  floatSubtract: uniform(isFloat, 2),
  floatMultiply: uniform(isFloat, 2),
  floatDivide: uniform(isFloat, 2),
  fusedMultiplyAdd: uniform(isFloat, 3),
  squareRoot: uniform(isFloat, 1),
  floatNegate: uniform(isFloat, 1),
  floatAbsolute: uniform(isFloat, 1),
  flushSubnormal: uniform(isFloat, 1),
  floatMinimum: uniform(isFloat, 2),
  floatMaximum: uniform(isFloat, 2),
  roundToEven: uniform(isFloat, 1),
  roundTowardZero: uniform(isFloat, 1),
  roundDown: uniform(isFloat, 1),
  roundUp: uniform(isFloat, 1),
  approximateDivide: uniform(isF32, 2),
  approximateSquareRoot: uniform(isF32, 1),
  approximateReciprocalRoot: uniform(isF32, 1),
  approximateExp2: uniform(isF32, 1),
  approximateLog2: uniform(isF32, 1),
  approximateSine: uniform(isF32, 1),
  approximateCosine: uniform(isF32, 1),

  equal: comparison(isLogical),
  notEqual: comparison(isLogical),
  lessSigned: comparison(isInteger),
  lessUnsigned: comparison(isInteger),
  lessOrEqualSigned: comparison(isInteger),
  lessOrEqualUnsigned: comparison(isInteger),
  floatEqual: comparison(isFloat),
  floatLess: comparison(isFloat),
  floatLessOrEqual: comparison(isFloat),
  isNan: comparison(isFloat, 1),

  zeroExtend: conversion(isInteger, isInteger, [1]),
  signExtend: conversion(isInteger, isInteger, [1]),
  truncate: conversion(isInteger, isInteger, [-1]),
  bitcast: (result, operands) => conversion(isNumber, isNumber, [0])(result, operands) && result !== operands[0],
  floatConvert: conversion(isFloat, isFloat, [-1, 1]),
  signedToFloat: conversion(isLongInteger, isLongFloat),
  unsignedToFloat: conversion(isLongInteger, isLongFloat),
  floatToSigned: conversion(isLongFloat, isLongInteger),
  floatToUnsigned: conversion(isLongFloat, isLongInteger),

  select: (result, operands) => widthOf(result) > 0 && operands.join() === `bool,${result},${result}`,
};

/** Whether an operation's result follows from its operands alone. */
export function isComputation(operation: Operation): operation is Computation {
  return Object.hasOwn(SIGNATURES, operation);
}

/** Whether a computation may give this type from operands of these. */
export function fitsSignature(operation: Computation, result: ResultType, operands: readonly ResultType[]): boolean {
  return SIGNATURES[operation](result, operands);
}

/** Every computation. */
export function listComputations(): Computation[] {
  return Object.keys(SIGNATURES) as Computation[];
}
