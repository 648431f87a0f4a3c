// The body of an OpenCL function: its pointers and its accesses. Subclasses say where its needs come from.

import {
  type Block,
  type IrFunction,
  reversePostorder,
  type SystemValue,
  type Type,
  type Value,
  type ValueOf,
} from '@ptx2spirv/ir';
import { type Id, MemoryAccess, Op, StorageClass } from '@ptx2spirv/spirv';
import { type MemoryInstruction, sizeOf } from '../emit/accesses.js';
import { type Emitted, FunctionEmitter } from '../emit/function-emitter.js';
import type { Need } from '../emit/needs.js';
import { OPENCL } from './dialect.js';
import type { OpenClModuleEmitter } from './module-emitter.js';
import { BASE, DERIVED, POINTER_SECOND, planPointers, READ_AS_INTEGER } from './pointer-plan.js';

export abstract class OpenClFunctionEmitter extends FunctionEmitter<OpenClModuleEmitter> {
  readonly #blocks: readonly Block[];
  readonly #plan: Uint8Array;
  /** By value id: the byte pointer that stands for a global address. */
  readonly #pointers: Uint32Array;

  constructor(module: OpenClModuleEmitter, owner: IrFunction, extraParameters: readonly Id[]) {
    super(module, OPENCL, owner, extraParameters);
    this.#blocks = reversePostorder(owner);
    this.#plan = planPointers(owner, this.#blocks);
    this.#pointers = new Uint32Array(owner.valueCount);
  }

  /** The id of one of the function's needs. Those of `shared` and `local` are byte pointers. */
  abstract need(need: Need): Id;

  override emitBody(): void {
    for (const parameter of this.owner.parameters) this.#convertBase(parameter);
    super.emitBody(this.#blocks);
  }

  protected system(name: SystemValue): Id {
    return this.need(name);
  }

  protected clockCounter(): Id {
    return this.need('clock');
  }

  protected override extraArguments(callee: IrFunction): readonly Id[] {
    return this.module.passedNeeds(callee).map((need) => this.need(need));
  }

  protected override instruction(instruction: Value): Emitted {
    if (instruction.operation === 'bitReverse') this.module.require('bitInstructions');
    const flags = this.#plan[instruction.id];
    if (!(flags & DERIVED)) return super.instruction(instruction);
    const first = flags & POINTER_SECOND ? 1 : 0;
    let offset = this.id(instruction.operands[1 - first]);
    if (instruction.operation === 'subtract') offset = this.value(Op.SNegate, 'i64', [offset]);
    const operands = [this.#pointer(instruction.operands[first]), offset];
    this.code.value(Op.PtrAccessChain, this.module.bytePointer('global'), operands, this.#pointer(instruction));
    return this.#integerOf(instruction);
  }

  protected override bind(instruction: Value, emitted: Emitted): void {
    super.bind(instruction, emitted);
    this.#convertBase(instruction);
  }

  protected override phis({ phis }: Block): void {
    for (const phi of phis) {
      if (this.#plan[phi.id] & DERIVED) {
        const operands = this.incoming(phi, (value) => this.#pointer(value));
        this.code.value(Op.Phi, this.module.bytePointer('global'), operands, this.#pointer(phi));
      } else this.phi(phi);
    }
    for (const phi of phis) {
      if (this.#plan[phi.id] & DERIVED) this.bind(phi, this.#integerOf(phi));
      else this.#convertBase(phi);
    }
  }

  memoryOperands({ data }: ValueOf<'load' | 'store'>): number[] {
    return [MemoryAccess.Aligned | (data.ordering === 'weak' ? 0 : MemoryAccess.Volatile), sizeOf(data)];
  }

  accessPointer({ operands, data }: MemoryInstruction, element: Type, lanes: number): Id {
    const pointee = this.module.vectorType(element, lanes);
    const [address] = operands;
    const { space } = data;
    let bytes: Id;
    let type: Id;
    if (space === 'global') {
      type = this.module.pointerType(StorageClass.CrossWorkgroup, pointee);
      if (!(this.#plan[address.id] & (DERIVED | BASE)))
        return this.code.value(Op.ConvertUToPtr, type, [this.id(address)]);
      bytes = this.#pointer(address);
    } else if (space === 'shared' || space === 'local') {
      type = this.module.pointerType(space === 'shared' ? StorageClass.Workgroup : StorageClass.Function, pointee);
      const chain = [this.need(space), this.id(address)];
      bytes = this.code.value(Op.InBoundsPtrAccessChain, this.module.bytePointer(space), chain);
    } else throw new Error(`a pass should have removed the ${space} space`);
    return type === this.module.bytePointer(space) ? bytes : this.code.value(Op.Bitcast, type, [bytes]);
  }

  #pointer(value: Value): Id {
    if (this.#pointers[value.id] === 0) {
      this.#pointers[value.id] = this.module.spirv.id();
      // These stand in no block, so nothing else will convert them.
      if (value.operation === 'constant' || value.operation === 'undefined') {
        this.inPrologue(() => this.#convertBase(value));
      }
    }
    return this.#pointers[value.id];
  }

  #convertBase(value: Value): void {
    if (!(this.#plan[value.id] & BASE)) return;
    this.code.value(Op.ConvertUToPtr, this.module.bytePointer('global'), [this.id(value)], this.#pointer(value));
  }

  #integerOf(value: Value): Id {
    return this.#plan[value.id] & READ_AS_INTEGER ? this.result(value, Op.ConvertPtrToU, [this.#pointer(value)]) : 0;
  }
}

/** A function other than a kernel. Its caller passes all that it needs, so only kernels touch global variables. */
export class DeviceFunctionEmitter extends OpenClFunctionEmitter {
  constructor(module: OpenClModuleEmitter, owner: IrFunction) {
    super(
      module,
      owner,
      module.passedNeeds(owner).map((need) => module.typeOfNeed(need)),
    );
  }

  need(need: Need): Id {
    return this.function.parameters[this.owner.parameters.length + this.module.passedNeeds(this.owner).indexOf(need)];
  }

  protected argument(): Id {
    throw new Error(`${this.owner.name} reads a kernel's argument, but is not a kernel`);
  }
}
