// Function bodies. Each has its own sections, so several can be written at once.

import { Section } from '../binary/section.js';
import { Op, StorageClass } from '../grammar/enumerations.generated.js';
import type { Id, Layout } from './layout.js';

/** A place in a function to which instructions are appended. */
export interface Code {
  /** Appends an instruction that has a result, and returns that. Pass `id` if earlier code already refers to it. */
  value(opcode: number, type: Id, operands: readonly number[], id?: Id): Id;
  /** Appends an instruction that has no result. */
  statement(opcode: number, operands?: readonly number[]): void;
  /** Starts a block. */
  label(id: Id): void;
}

/** A function with a body. Its first block is open from the start, and the module's builder ends the function. */
export interface FunctionBuilder {
  readonly id: Id;
  readonly parameters: readonly Id[];
  /** The label of the first block. */
  readonly entry: Id;
  /** The start of the first block: for values that all the body may use, whenever the need for them turns up. */
  readonly prologue: Code;
  /** The rest of the first block, and the blocks after it. */
  readonly body: Code;
  /** Declares a variable in the `Function` storage class. `type` is a pointer type. */
  readonly variable: (type: Id) => Id;
}

class CodeSection extends Section implements Code {
  readonly #layout: Layout;

  constructor(layout: Layout) {
    super();
    this.#layout = layout;
  }

  value(opcode: number, type: Id, operands: readonly number[], id: Id = this.#layout.id()): Id {
    this.add(opcode, type, id, operands);
    return id;
  }

  statement(opcode: number, operands: readonly number[] = []): void {
    this.add(opcode, 0, 0, operands);
  }

  label(id: Id): void {
    this.add(Op.Label, 0, id, []);
  }
}

export interface Signature {
  readonly id: Id;
  readonly control: number;
  readonly type: Id;
  readonly result: Id;
  readonly parameters: readonly Id[];
}

/** Writes `OpFunction` and its parameters, and returns their ids. */
export function writeSignature(layout: Layout, section: Section, signature: Signature): Id[] {
  section.add(Op.Function, signature.result, signature.id, [signature.control, signature.type]);
  return signature.parameters.map((type) => {
    const id = layout.id();
    section.add(Op.FunctionParameter, type, id, []);
    return id;
  });
}

export function defineFunction(layout: Layout, signature: Signature): FunctionBuilder {
  const [head, prologue, body, end] = Array.from({ length: 4 }, () => new CodeSection(layout));
  layout.definitions.push(head, prologue, body, end);
  const parameters = writeSignature(layout, head, signature);
  const entry = layout.id();
  head.label(entry);
  end.statement(Op.FunctionEnd);
  const variable = (type: Id): Id => head.value(Op.Variable, type, [StorageClass.Function]);
  return { id: signature.id, parameters, entry, prologue, body, variable };
}
