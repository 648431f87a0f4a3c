// Builds a module in any order, and lays it out as SPIR-V 2.4 demands.

import { joinModule } from '../binary/module.js';
import { Section } from '../binary/section.js';
import { stringWords } from '../binary/strings.js';
import { Decoration, FunctionControl, LinkageType, Op } from '../grammar/enumerations.generated.js';
import { Grammar, Kind, versionWord } from '../grammar/grammar.js';
import { type Constants, ConstantTable } from './constants.js';
import { defineFunction, type FunctionBuilder, type Signature, writeSignature } from './functions.js';
import { type Id, Layout } from './layout.js';
import { addRequirements, type Requirements } from './requirements.js';
import { type Types, TypeTable } from './types.js';

/** What every module must say about itself. */
export interface ModuleOptions {
  /** Such as `1.4`. */
  readonly version: string;
  /** An `AddressingModel`. */
  readonly addressingModel: number;
  /** A `MemoryModel`. */
  readonly memoryModel: number;
}

/** The optional parts of a function. */
export interface FunctionOptions {
  /** The id to give it, if calls already refer to it. */
  readonly id?: Id;
  /** Bits of `FunctionControl`. */
  readonly control?: number;
}

/** A finished module. */
export interface BuiltModule {
  readonly words: Uint32Array;
  /** The values of `Capability` that it declares. */
  readonly capabilities: readonly number[];
  readonly extensions: readonly string[];
}

/** Builds one module. The capabilities and extensions that its instructions need are declared for it. */
export class ModuleBuilder {
  readonly types: Types;
  readonly constants: Constants;
  readonly #version: string;
  readonly #layout = new Layout();
  readonly #declared: Requirements = { capabilities: new Set(), extensions: new Set() };
  readonly #instructionSets = new Map<string, Id>();
  readonly #strings = new Map<string, Id>();

  constructor({ version, addressingModel, memoryModel }: ModuleOptions) {
    if (!/^1\.[0-6]$/.test(version)) throw new RangeError(`'${version}' is not a SPIR-V version from 1.0 to 1.6`);
    const types = new TypeTable(this.#layout);
    this.types = types;
    this.constants = new ConstantTable(this.#layout, types);
    this.#version = version;
    this.#layout.memoryModel.add(Op.MemoryModel, 0, 0, [addressingModel, memoryModel]);
  }

  /** A number above every id so far. */
  get bound(): number {
    return this.#layout.bound;
  }

  /** A new id, for a label or for something used before it is defined. */
  id(): Id {
    return this.#layout.id();
  }

  /** Declares a capability that no instruction shows a need for. Its extension follows. */
  capability(capability: number): void {
    this.#declared.capabilities.add(capability);
  }

  /** Declares an extension that no instruction shows a need for. */
  extension(name: string): void {
    this.#declared.extensions.add(name);
  }

  /** The id of an extended instruction set, such as `OpenCL.std`, for `OpExtInst`. */
  instructionSet(name: string): Id {
    return this.#intern(this.#instructionSets, this.#layout.imports, Op.ExtInstImport, name);
  }

  /** The id of an `OpString`, such as the file of an `OpLine`. */
  string(text: string): Id {
    return this.#intern(this.#strings, this.#layout.strings, Op.String, text);
  }

  /** Gives an id a name for debuggers and disassemblers. */
  name(target: Id, name: string): void {
    this.#layout.names.add(Op.Name, 0, target, stringWords(name));
  }

  /** Decorates an id. A type takes its decorations when it is made, because they tell it from others. */
  decorate(target: Id, decoration: number, operands: readonly number[] = []): void {
    if (this.#layout.shared.has(target)) {
      throw new TypeError(`%${target} is shared by all equal types or constants, so it cannot be decorated afterwards`);
    }
    this.#layout.annotate(target, { decoration, operands });
  }

  /** Declares a global variable that holds a `pointee`. */
  variable(storageClass: number, pointee: Id, initializer?: Id): Id {
    const type = this.types.pointer(storageClass, pointee);
    const id = this.id();
    this.#layout.globals.add(Op.Variable, type, id, initializer ? [storageClass, initializer] : [storageClass]);
    return id;
  }

  /** Starts a function, given the types of its result and its parameters. */
  function(result: Id, parameters: readonly Id[], options: FunctionOptions = {}): FunctionBuilder {
    return defineFunction(this.#layout, this.#signature(result, parameters, options));
  }

  /** Declares a function that another module exports under a name. */
  importFunction(name: string, result: Id, parameters: readonly Id[], options: FunctionOptions = {}): Id {
    const signature = this.#signature(result, parameters, options);
    writeSignature(this.#layout, this.#layout.declarations, signature);
    this.#layout.declarations.add(Op.FunctionEnd, 0, 0, []);
    this.decorate(signature.id, Decoration.LinkageAttributes, [...stringWords(name), LinkageType.Import]);
    return signature.id;
  }

  /** Makes a function an entry point. `variables` are the global ones that it uses. */
  entryPoint(executionModel: number, target: Id, name: string, variables: Iterable<Id> = []): void {
    this.#layout.entryPoints.add(Op.EntryPoint, 0, 0, [executionModel, target, ...stringWords(name), ...variables]);
  }

  /** Gives an entry point an execution mode, by `OpExecutionModeId` if the mode's operands are ids. */
  executionMode(target: Id, mode: number, operands: readonly number[] = []): void {
    const takesIds = new Grammar().rule('ExecutionMode', mode).operands[0]?.kinds[0] === Kind.id;
    this.#layout.executionModes.add(takesIds ? Op.ExecutionModeId : Op.ExecutionMode, 0, target, [mode, ...operands]);
  }

  /** Encodes the module. Throws a `RangeError` if it uses something that its version cannot have. */
  finish(): BuiltModule {
    const { bound } = this.#layout;
    const sections = this.#layout.words();
    addRequirements(this.#declared, versionWord(this.#version), bound, sections);
    const capabilities = [...this.#declared.capabilities].sort((a, b) => a - b);
    const extensions = [...this.#declared.extensions].sort();
    const preamble = new Section();
    for (const capability of capabilities) preamble.add(Op.Capability, 0, 0, [capability]);
    for (const extension of extensions) preamble.add(Op.Extension, 0, 0, stringWords(extension));
    const words = joinModule({ version: this.#version, generator: 0, bound }, [preamble.words].concat(sections));
    return { words, capabilities, extensions };
  }

  #signature(result: Id, parameters: readonly Id[], options: FunctionOptions): Signature {
    const { id = this.id(), control = FunctionControl.None } = options;
    return { id, control, type: this.types.function(result, parameters), result, parameters };
  }

  #intern(ids: Map<string, Id>, section: Section, opcode: number, text: string): Id {
    let id = ids.get(text);
    if (id === undefined) {
      const words = stringWords(text);
      ids.set(text, (id = this.id()));
      section.add(opcode, 0, id, words);
    }
    return id;
  }
}
