// Lets a copy's load be in flight while the thread computes. The words wait in registers, and are stored when the
// program waits for them or the same copy comes round again. Done at once, the store would stall on the load.

import {
  type Builder,
  createRegister,
  createValue,
  findLoops,
  type IrFunction,
  type IrModule,
  orderBlocks,
  type Register,
  rewriteInstructions,
  type Type,
  type Value,
} from '@ptx2spirv/ir';

/** How far copies may overlap other work. */
export interface CopyOptions {
  /** The most 32-bit words that a thread may hold for them. */
  readonly words: number;
}

/** A copy whose store is put off. */
interface HeldCopy {
  /** The address, and then the words. */
  readonly operands: readonly Register[];
  /** 0 if nothing is held, and otherwise one more than the groups closed since. */
  readonly age: Register;
}

/** Puts off the stores of the copies in kernels' loops, and removes every `copyStage`. It may leave registers. */
export function overlapCopies(module: IrModule, options: CopyOptions): void {
  const isStage = ({ operation }: Value): boolean => operation === 'copyStage';
  const owners = [...module.functions.values()].filter(({ blocks }) => blocks.some(({ body }) => body.some(isStage)));
  // A callee could wait for its caller's copies.
  const words = owners.every(({ kernel }) => kernel !== undefined) ? options.words : 0;
  for (const owner of owners) rewriteStages(module, owner, chooseCopies(owner, words));
}

/** The copies to hold, each under both its `begin` and its store. */
function chooseCopies(owner: IrFunction, words: number): Map<Value, HeldCopy> {
  const copies = new Map<Value, HeldCopy>();
  if (words === 0) return copies;
  orderBlocks(owner);
  const { innermost } = findLoops(owner);
  let spare = words;
  for (const { id, body } of owner.blocks) {
    body.forEach((end, index) => {
      if (end.operation !== 'copyStage' || end.data !== 'end' || innermost[id] === undefined) return;
      const store = body[index - 1];
      if (store?.operation !== 'store' || store.data.space !== 'shared' || store.data.lanes > spare) return;
      spare -= store.data.lanes;
      const operands = store.operands.map(({ type }) => createRegister(owner, type as Type));
      const copy = { operands, age: createRegister(owner, 'i32') };
      copies.set(end.operands[0], copy).set(store, copy);
    });
  }
  return copies;
}

function rewriteStages(module: IrModule, owner: IrFunction, copies: ReadonlyMap<Value, HeldCopy>): void {
  const all = new Set(copies.values());
  rewriteInstructions(module, owner, (instruction, builder) => {
    const copy = copies.get(instruction);
    if (copy !== undefined && instruction.operation === 'store') {
      for (const [index, register] of copy.operands.entries()) builder.set(register, instruction.operands[index]);
      builder.set(copy.age, 1);
      return [];
    }
    if (instruction.operation !== 'copyStage') return undefined;
    if (copy !== undefined) finish(builder, copy, builder.constant('i32', 0));
    for (const held of all) {
      if (instruction.data === 'drain') finish(builder, held, builder.constant('i32', 0));
      else if (instruction.data === 'wait') finish(builder, held, builder.add(instruction.operands[0], 1));
      else if (instruction.data === 'commit') {
        const age = builder.get(held.age);
        builder.set(held.age, builder.select(builder.equal(age, 0), age, builder.add(age, 1)));
      }
    }
    return instruction.data === 'begin' ? builder.constant('i32', 0) : [];
  });
  const zero = createValue(owner, 'constant', 'i32', [], 0, 0);
  for (const { age } of all) owner.blocks[0].body.unshift(createValue(owner, 'set', 'void', [zero], age, 0));
}

/** Stores a copy if it is older than an age. */
function finish(builder: Builder, { operands, age }: HeldCopy, youngest: Value): void {
  builder.when(builder.lessUnsigned(youngest, builder.get(age)), () => {
    const [address, ...words] = operands.map((register) => builder.get(register));
    builder.store('shared', address, words);
    builder.set(age, 0);
  });
}
