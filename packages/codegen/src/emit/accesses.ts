// The SPIR-V for loads and stores. The target supplies the pointer and the memory operands.

import { type Access, integerOfWidth, type Type, type ValueOf, widthOf } from '@ptx2spirv/ir';
import { type Id, Op } from '@ptx2spirv/spirv';
import type { FunctionEmitter } from './function-emitter.js';
import { atomicOperands, emitFence } from './synchronisation.js';

export type MemoryInstruction = ValueOf<'load' | 'store' | 'atomic'>;

/** The bytes that an access covers, which are also its alignment. */
export function sizeOf({ element, lanes }: Access): number {
  return (widthOf(element) / 8) * lanes;
}

/** Whether an access can be an atomic one. The others that are ordered become volatile, beside a fence. */
function isAtomic({ ordering, lanes, element, space }: Access): boolean {
  return ordering !== 'weak' && ordering !== 'volatile' && lanes === 1 && widthOf(element) >= 32 && space !== 'local';
}

function needsFence({ ordering }: Access): boolean {
  return ordering !== 'weak' && ordering !== 'volatile' && ordering !== 'relaxed';
}

function atomicAccess(emitter: FunctionEmitter, instruction: ValueOf<'load' | 'store'>): [Type, Id[]] {
  const element = integerOfWidth(widthOf(instruction.data.element));
  const pointer = emitter.accessPointer(instruction, element, 1);
  return [element, [pointer, ...atomicOperands(emitter, { ...instruction.data, element })]];
}

export function emitLoad(emitter: FunctionEmitter, instruction: ValueOf<'load'>): Id {
  const access = instruction.data;
  const { element, lanes } = access;
  if (isAtomic(access)) {
    const [integer, operands] = atomicAccess(emitter, instruction);
    const bits = emitter.value(Op.AtomicLoad, integer, operands);
    return integer === element ? bits : emitter.value(Op.Bitcast, element, [bits]);
  }
  const operands = [emitter.accessPointer(instruction, element, lanes), ...emitter.memoryOperands(instruction)];
  const loaded =
    lanes === 1
      ? emitter.result(instruction, Op.Load, operands)
      : emitter.code.value(Op.Load, emitter.module.vectorType(element, lanes), operands);
  if (needsFence(access)) emitFence(emitter, access.ordering, access.scope);
  return loaded;
}

export function emitStore(emitter: FunctionEmitter, instruction: ValueOf<'store'>): void {
  const access = instruction.data;
  const { element, lanes } = access;
  const values = emitter.ids(instruction.operands.slice(1));
  if (isAtomic(access)) {
    const [integer, operands] = atomicAccess(emitter, instruction);
    const bits = integer === element ? values[0] : emitter.value(Op.Bitcast, integer, values);
    emitter.code.statement(Op.AtomicStore, [...operands, bits]);
    return;
  }
  const stored =
    lanes === 1
      ? values[0]
      : emitter.code.value(Op.CompositeConstruct, emitter.module.vectorType(element, lanes), values);
  if (needsFence(access)) emitFence(emitter, access.ordering, access.scope);
  const pointer = emitter.accessPointer(instruction, element, lanes);
  emitter.code.statement(Op.Store, [pointer, stored, ...emitter.memoryOperands(instruction)]);
}
