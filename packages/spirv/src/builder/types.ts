// Types, one id for each distinct one.

import { Op } from '../grammar/enumerations.generated.js';
import type { Annotation, Id, Layout } from './layout.js';

/** The types of a module. Equal types with equal decorations get one id. */
export interface Types {
  void(): Id;
  bool(): Id;
  /** Unsigned unless `signed` is given. OpenCL allows no other. */
  int(width: number, signed?: boolean): Id;
  float(width: number): Id;
  vector(component: Id, count: number): Id;
  /** `length` is the id of a constant. */
  array(element: Id, length: Id, annotations?: readonly Annotation[]): Id;
  struct(members: readonly Id[], annotations?: readonly Annotation[]): Id;
  pointer(storageClass: number, pointee: Id, annotations?: readonly Annotation[]): Id;
  function(result: Id, parameters: readonly Id[]): Id;
  /** Any other type, by its opcode and the operands that follow its result. */
  declare(opcode: number, operands: readonly number[], annotations?: readonly Annotation[]): Id;
}

export interface TypeDeclaration {
  readonly opcode: number;
  readonly operands: readonly number[];
}

export class TypeTable implements Types {
  readonly #layout: Layout;
  readonly #ids = new Map<string, Id>();
  readonly declarations: Map<Id, TypeDeclaration> = new Map();

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  void(): Id {
    return this.declare(Op.TypeVoid, []);
  }

  bool(): Id {
    return this.declare(Op.TypeBool, []);
  }

  int(width: number, signed: boolean = false): Id {
    return this.declare(Op.TypeInt, [width, signed ? 1 : 0]);
  }

  float(width: number): Id {
    return this.declare(Op.TypeFloat, [width]);
  }

  vector(component: Id, count: number): Id {
    return this.declare(Op.TypeVector, [component, count]);
  }

  array(element: Id, length: Id, annotations?: readonly Annotation[]): Id {
    return this.declare(Op.TypeArray, [element, length], annotations);
  }

  struct(members: readonly Id[], annotations?: readonly Annotation[]): Id {
    return this.declare(Op.TypeStruct, members, annotations);
  }

  pointer(storageClass: number, pointee: Id, annotations?: readonly Annotation[]): Id {
    return this.declare(Op.TypePointer, [storageClass, pointee], annotations);
  }

  function(result: Id, parameters: readonly Id[]): Id {
    return this.declare(Op.TypeFunction, [result, ...parameters]);
  }

  declare(opcode: number, operands: readonly number[], annotations: readonly Annotation[] = []): Id {
    const marks = annotations.map(
      ({ member = '', decoration, operands: words = [] }) => `;${member}:${decoration}:${words.join()}`,
    );
    const key = `${opcode}:${operands.join()}${marks.sort().join('')}`;
    let id = this.#ids.get(key);
    if (id === undefined) {
      id = this.#layout.id();
      this.#ids.set(key, id);
      this.declarations.set(id, { opcode, operands: [...operands] });
      this.#layout.shared.add(id);
      this.#layout.globals.add(opcode, 0, id, operands);
      for (const annotation of annotations) this.#layout.annotate(id, annotation);
    }
    return id;
  }
}
