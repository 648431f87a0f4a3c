// What the parts of a builder share: the supply of ids and the sections of SPIR-V 2.4's logical layout.

import { Section } from '../binary/section.js';
import { Op } from '../grammar/enumerations.generated.js';

/** A SPIR-V id. It is never 0. */
export type Id = number;

/** A decoration with its operands, such as `{ decoration: Decoration.Offset, operands: [16], member: 1 }`. */
export interface Annotation {
  readonly decoration: number;
  readonly operands?: readonly number[];
  /** The member of a struct that it applies to. */
  readonly member?: number;
}

export class Layout {
  bound: number = 1;
  readonly imports: Section = new Section();
  readonly memoryModel: Section = new Section();
  readonly entryPoints: Section = new Section();
  readonly executionModes: Section = new Section();
  readonly strings: Section = new Section();
  readonly names: Section = new Section();
  readonly annotations: Section = new Section();
  /** Types, constants and global variables. */
  readonly globals: Section = new Section();
  readonly declarations: Section = new Section();
  /** Several for each function. */
  readonly definitions: Section[] = [];
  /** The ids that stand for everything equal to them, and so cannot be decorated afterwards. */
  readonly shared: Set<Id> = new Set();

  id(): Id {
    return this.bound++;
  }

  annotate(target: Id, { decoration, operands = [], member }: Annotation): void {
    if (member === undefined) this.annotations.add(Op.Decorate, 0, target, [decoration, ...operands]);
    else this.annotations.add(Op.MemberDecorate, 0, target, [member, decoration, ...operands]);
  }

  /** All that follows the capabilities and extensions, in order. */
  words(): Uint32Array[] {
    const { imports, memoryModel, entryPoints, executionModes, strings, names, annotations, globals } = this;
    return [imports, memoryModel, entryPoints, executionModes, strings, names, annotations, globals, this.declarations]
      .concat(this.definitions)
      .map((section) => section.words);
  }
}
