// Constants, one id for each distinct one. They are compared by their bits, so 0.0 and -0.0 differ.

import { Op } from '../grammar/enumerations.generated.js';
import type { Id, Layout } from './layout.js';
import type { TypeDeclaration, TypeTable } from './types.js';

/** The constants of a module. Those with the same type and bits get one id. */
export interface Constants {
  bool(value: boolean): Id;
  /** An integer or float type's constant with these bits. The value wraps to the type's width. */
  bits(type: Id, value: number | bigint): Id;
  /** The 32- or 64-bit float nearest to a value. Give narrower floats by their bits. */
  float(type: Id, value: number): Id;
  composite(type: Id, members: readonly Id[]): Id;
  null(type: Id): Id;
  /** A value that may be anything. */
  undefined(type: Id): Id;
  /** A specialization constant (`OpSpecConstant` and its kin). Each call makes a new one, which can be decorated. */
  specialization(opcode: number, type: Id, operands: readonly number[]): Id;
}

export class ConstantTable implements Constants {
  readonly #layout: Layout;
  readonly #types: TypeTable;
  /** By type. A scalar's key is its value where a number can hold it, which saves making a string. */
  readonly #ids = new Map<Id, Map<number | string, Id>>();

  constructor(layout: Layout, types: TypeTable) {
    this.#layout = layout;
    this.#types = types;
  }

  bool(value: boolean): Id {
    return this.#intern(value ? Op.ConstantTrue : Op.ConstantFalse, this.#types.bool(), [], String(value));
  }

  bits(type: Id, value: number | bigint): Id {
    const { opcode, operands } = this.#scalar(type);
    const low = typeof value === 'number' ? value >>> 0 : Number(BigInt.asUintN(32, value));
    if (operands[0] === 64) {
      const high =
        typeof value === 'number' ? Math.floor(value / 2 ** 32) | 0 : Number(BigInt.asIntN(32, value >> 32n));
      return this.#intern(
        Op.Constant,
        type,
        [low, high],
        Math.abs(high) < 2 ** 20 ? high * 2 ** 32 + low : `${high},${low}`,
      );
    }
    // SPIR-V 2.2.1: a narrow literal is sign-extended if its type is signed, and zero-extended if not.
    const spare = 32 - operands[0];
    const word = opcode === Op.TypeInt && operands[1] === 1 ? (low << spare) >> spare : (low << spare) >>> spare;
    return this.#intern(Op.Constant, type, [word], word);
  }

  float(type: Id, value: number): Id {
    const { opcode, operands } = this.#scalar(type);
    if (opcode !== Op.TypeFloat || operands[0] < 32) throw new TypeError(`%${type} is not a 32- or 64-bit float type`);
    if (operands[0] === 32) return this.bits(type, new Uint32Array(Float32Array.of(value).buffer)[0]);
    return this.bits(type, new BigUint64Array(Float64Array.of(value).buffer)[0]);
  }

  composite(type: Id, members: readonly Id[]): Id {
    return this.#intern(Op.ConstantComposite, type, members, members.join());
  }

  null(type: Id): Id {
    return this.#intern(Op.ConstantNull, type, [], 'null');
  }

  undefined(type: Id): Id {
    return this.#intern(Op.Undef, type, [], 'undefined');
  }

  specialization(opcode: number, type: Id, operands: readonly number[]): Id {
    const id = this.#layout.id();
    this.#layout.globals.add(opcode, type, id, operands);
    return id;
  }

  #scalar(type: Id): TypeDeclaration {
    const declaration = this.#types.declarations.get(type);
    if (declaration?.opcode === Op.TypeInt || declaration?.opcode === Op.TypeFloat) return declaration;
    throw new TypeError(`%${type} is not an integer or float type`);
  }

  #intern(opcode: number, type: Id, operands: readonly number[], key: number | string): Id {
    let ids = this.#ids.get(type);
    if (ids === undefined) this.#ids.set(type, (ids = new Map()));
    let id = ids.get(key);
    if (id === undefined) {
      id = this.#layout.id();
      ids.set(key, id);
      this.#layout.shared.add(id);
      this.#layout.globals.add(opcode, type, id, operands);
    }
    return id;
  }
}
