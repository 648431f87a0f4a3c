// The SPIR-V for each operation whose result follows from its operands alone.

import type { Computation, Type, Value } from '@ptx2spirv/ir';
import { type Id, Op, PackedVectorFormat } from '@ptx2spirv/spirv';
import type { FunctionEmitter } from './function-emitter.js';

/** The operations that are an instruction of a target's extended set, with the same operands. */
export type ExtendedInstructions = ReadonlyMap<Computation, number>;

const CORE: ReadonlyMap<string, number> = new Map<Computation, number>([
  ['add', Op.IAdd],
  ['subtract', Op.ISub],
  ['multiply', Op.IMul],
  ['divideSigned', Op.SDiv],
  ['divideUnsigned', Op.UDiv],
  ['remainderSigned', Op.SRem],
  ['remainderUnsigned', Op.UMod],
  ['and', Op.BitwiseAnd],
  ['or', Op.BitwiseOr],
  ['xor', Op.BitwiseXor],
  ['not', Op.Not],
  ['bitReverse', Op.BitReverse],
  ['countOnes', Op.BitCount],
  ['floatAdd', Op.FAdd],
  ['floatSubtract', Op.FSub],
  ['floatMultiply', Op.FMul],
  ['floatDivide', Op.FDiv],
  ['approximateDivide', Op.FDiv],
  ['floatNegate', Op.FNegate],
  ['equal', Op.IEqual],
  ['notEqual', Op.INotEqual],
  ['lessSigned', Op.SLessThan],
  ['lessUnsigned', Op.ULessThan],
  ['lessOrEqualSigned', Op.SLessThanEqual],
  ['lessOrEqualUnsigned', Op.ULessThanEqual],
  ['floatEqual', Op.FOrdEqual],
  ['floatLess', Op.FOrdLessThan],
  ['floatLessOrEqual', Op.FOrdLessThanEqual],
  ['isNan', Op.IsNan],
  ['zeroExtend', Op.UConvert],
  ['signExtend', Op.SConvert],
  ['truncate', Op.UConvert],
  ['bitcast', Op.Bitcast],
  ['floatConvert', Op.FConvert],
  ['signedToFloat', Op.ConvertSToF],
  ['unsignedToFloat', Op.ConvertUToF],
  ['floatToSigned', Op.ConvertFToS],
  ['floatToUnsigned', Op.ConvertFToU],
  ['select', Op.Select],
]);

const LOGICAL: ReadonlyMap<string, number> = new Map<Computation, number>([
  ['and', Op.LogicalAnd],
  ['or', Op.LogicalOr],
  ['xor', Op.LogicalNotEqual],
  ['not', Op.LogicalNot],
  ['equal', Op.LogicalEqual],
  ['notEqual', Op.LogicalNotEqual],
  ['select', Op.Select],
]);

function shift(emitter: FunctionEmitter, instruction: Value, opcode: number): Id {
  const [value, count] = instruction.operands;
  const type = instruction.type as Type;
  // SPIR-V lets the count have any width, but drivers built on LLVM want the value's.
  const wideCount =
    count.operation === 'constant'
      ? emitter.module.constant(type, count.data)
      : type === 'i32'
        ? emitter.id(count)
        : emitter.value(Op.UConvert, type, [emitter.id(count)]);
  return emitter.result(instruction, opcode, [emitter.id(value), wideCount]);
}

function dotProduct(emitter: FunctionEmitter, instruction: Value, opcode: number): Id {
  emitter.module.require('integerDotProduct');
  const operands = [...emitter.ids(instruction.operands), PackedVectorFormat.PackedVectorFormat4x8Bit];
  return emitter.result(instruction, opcode, operands);
}

export function emitComputation(emitter: FunctionEmitter, instruction: Value): Id {
  const { operation, operands } = instruction;
  const opcode = (operands.length > 0 && operands[0].type === 'bool' ? LOGICAL : CORE).get(operation);
  if (opcode !== undefined) return emitter.result(instruction, opcode, emitter.ids(operands));
  switch (operation) {
    case 'shiftLeft':
      return shift(emitter, instruction, Op.ShiftLeftLogical);
    case 'shiftRightSigned':
      return shift(emitter, instruction, Op.ShiftRightArithmetic);
    case 'shiftRightUnsigned':
      return shift(emitter, instruction, Op.ShiftRightLogical);
    case 'dotProductSigned':
      return dotProduct(emitter, instruction, Op.SDot);
    case 'dotProductUnsigned':
      return dotProduct(emitter, instruction, Op.UDot);
    case 'dotProductMixed':
      return dotProduct(emitter, instruction, Op.SUDot);
    default: {
      const { extendedSet, extendedInstructions } = emitter.dialect;
      const extended = extendedInstructions.get(operation as Computation);
      if (extended === undefined)
        throw new Error(`a pass should have removed '${operation}' (line ${instruction.line})`);
      const set = emitter.module.spirv.instructionSet(extendedSet);
      return emitter.result(instruction, Op.ExtInst, [set, extended].concat(emitter.ids(operands)));
    }
  }
}
