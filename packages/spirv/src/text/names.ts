// Readable names for ids: those that the module gives, and descriptions of its types, constants and built-ins.

import type { Instruction } from '../binary/module.js';
import { readString } from '../binary/strings.js';
import { Decoration, Op } from '../grammar/enumerations.generated.js';
import type { Grammar } from '../grammar/grammar.js';
import { formatNumber, type NumberType, numberType } from './numbers.js';

const LONGEST_NAME: number = 100;

/** Distinct names, which an assembler accepts and cannot mistake for the number of another id. */
export function readableNames(grammar: Grammar, instructions: readonly Instruction[]): Map<number, string> {
  const names = new Map<number, string>();
  const taken = new Set<string>();
  const numberTypes = new Map<number, NumberType | undefined>();
  const nameOf = (id: number): string => names.get(id) ?? String(id);
  const suggest = (id: number, text: string | undefined): void => {
    if (!text || names.has(id)) return;
    let name = text.slice(0, LONGEST_NAME).replace(/\W/g, '_').replace(/^\d/, '_$&');
    while (taken.has(name)) name += `_${id}`;
    taken.add(name);
    names.set(id, name);
  };

  for (const { opcode, operands } of instructions) {
    const [first, second, third] = operands;
    switch (opcode) {
      case Op.ExtInstImport:
      case Op.Name:
        suggest(first, readString(operands, 1));
        break;
      case Op.EntryPoint:
        suggest(second, readString(operands, 2));
        break;
      case Op.Decorate:
        if (second === Decoration.BuiltIn) suggest(first, grammar.name('BuiltIn', third));
        break;
      case Op.TypeVoid:
      case Op.TypeBool:
        suggest(first, opcode === Op.TypeVoid ? 'void' : 'bool');
        break;
      case Op.TypeInt:
      case Op.TypeFloat:
        numberTypes.set(first, numberType(opcode, operands));
        suggest(first, `${opcode === Op.TypeFloat ? 'f' : third === 1 ? 's' : 'u'}${second}`);
        break;
      case Op.TypeVector:
        suggest(first, `${nameOf(second)}x${third}`);
        break;
      case Op.TypeArray:
        suggest(first, `array_${nameOf(second)}_${nameOf(third)}`);
        break;
      case Op.TypePointer:
        suggest(first, `ptr_${grammar.name('StorageClass', second)}_${nameOf(third)}`);
        break;
      case Op.ConstantTrue:
      case Op.ConstantFalse:
        suggest(second, String(opcode === Op.ConstantTrue));
        break;
      case Op.Constant:
        if (third === undefined) break;
        suggest(
          second,
          `${nameOf(first)}_${formatNumber(numberTypes.get(first), operands.slice(2)).replace('-', 'n')}`,
        );
        break;
    }
  }
  return names;
}
