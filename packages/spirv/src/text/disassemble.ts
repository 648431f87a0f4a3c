// Writes a module in the assembly syntax of SPIRV-Tools.

import { type Instruction, MalformedModuleError, readModule } from '../binary/module.js';
import { readString } from '../binary/strings.js';
import { Op } from '../grammar/enumerations.generated.js';
import { enumerantsOf, Grammar, isEnumeration, Kind } from '../grammar/grammar.js';
import { visitOperands } from '../grammar/operands.js';
import { EXTENDED_SETS } from '../grammar/rows.generated.js';
import { readableNames } from './names.js';
import { FLOAT32, formatNumber, type NumberType, numberType } from './numbers.js';

/** How {@link disassemble} writes a module. */
export interface DisassembleOptions {
  /** Write ids as their numbers, not as names. `spirv-as --preserve-numeric-ids` then gives back the same words. */
  readonly numericIds?: boolean;
}

const RESULT_COLUMN: number = 15;

class Disassembler {
  readonly #grammar: Grammar;
  readonly #names: ReadonlyMap<number, string>;
  /** Of both the scalar types and the values that have them. */
  readonly #numberTypes = new Map<number, NumberType | undefined>();
  readonly #extendedSets = new Map<number, string>();

  constructor(grammar: Grammar, names: ReadonlyMap<number, string>) {
    this.#grammar = grammar;
    this.#names = names;
  }

  line({ opcode, operands }: Instruction, index: number): string {
    const name = this.#grammar.name('Op', opcode);
    if (name === undefined) throw new MalformedModuleError(`instruction ${index} has the unknown opcode ${opcode}`);
    // The first operand is a constant's type, or a switch's selector.
    const type = this.#numberTypes.get(operands[0]);
    const extendedSet = opcode === Op.ExtInst ? this.#extendedSets.get(operands[2]) : undefined;
    const context = { numberWords: type !== undefined && type.width > 32 ? 2 : 1, extendedSet };
    let result = '';
    let text = `Op${name}`;
    const fits = visitOperands(this.#grammar, opcode, operands, context, (kind, start, end) => {
      const operand = this.#operand(kind, operands.slice(start, end), type, extendedSet);
      if (kind !== Kind.result) text += ` ${operand}`;
      else {
        result = `${operand} = `;
        if (start === 1 && type !== undefined) this.#numberTypes.set(operands[1], type);
      }
    });
    if (!fits) throw new MalformedModuleError(`instruction ${index}, Op${name}, has too few or too many operands`);
    if (opcode === Op.TypeInt || opcode === Op.TypeFloat) {
      this.#numberTypes.set(operands[0], numberType(opcode, operands));
    } else if (opcode === Op.ExtInstImport && Object.hasOwn(EXTENDED_SETS, readString(operands, 1))) {
      this.#extendedSets.set(operands[0], EXTENDED_SETS[readString(operands, 1)]);
    }
    return `${opcode === Op.Function ? '\n' : ''}${result.padStart(RESULT_COLUMN)}${text}\n`;
  }

  #operand(kind: string, words: number[], type: NumberType | undefined, extendedSet: string | undefined): string {
    const [word] = words;
    switch (kind) {
      case Kind.integer:
        return String(word);
      case Kind.string:
        return `"${readString(words, 0).replace(/["\\]/g, '\\$&')}"`;
      case Kind.float:
        return formatNumber(FLOAT32, words);
      case Kind.typedNumber:
        return formatNumber(type, words);
      case Kind.opcode:
        return this.#enumerant('Op', word);
      case Kind.extendedOpcode:
        return extendedSet === undefined ? String(word) : this.#enumerant(extendedSet, word);
      default:
        return isEnumeration(kind) ? this.#enumerant(kind, word) : `%${this.#names.get(word) ?? word}`;
    }
  }

  #enumerant(enumeration: string, word: number): string {
    const names = enumerantsOf(enumeration, word).map((value) => this.#grammar.name(enumeration, value));
    return names.includes(undefined) ? `!${word}` : names.join('|');
  }
}

/** Writes words, or a file's bytes, as text that `spirv-as` takes. Throws a `MalformedModuleError` for other input. */
export function disassemble(input: Uint32Array | Uint8Array, options: DisassembleOptions = {}): string {
  const { version, bound, instructions } = readModule(input);
  const grammar = new Grammar();
  const disassembler = new Disassembler(grammar, options.numericIds ? new Map() : readableNames(grammar, instructions));
  const lines = instructions.map((instruction, index) => disassembler.line(instruction, index));
  return `; SPIR-V\n; Version: ${version}\n; Bound: ${bound}\n${lines.join('')}`;
}
