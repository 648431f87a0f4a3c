// Replaces the operations that a device lacks by ones that it has.

import { type Builder, type IrModule, rewriteInstructions, type Value, type ValueOf } from '@ptx2spirv/ir';
import { type Cells, reshapeAccess, updateInCell } from './cells.js';

/** What a device's memory and integer units can do. */
export interface FeatureOptions {
  /** Dot products of packed bytes. */
  readonly dotProduct: boolean;
  /** The types that each space can add to atomically. */
  readonly floatAtomics: Readonly<Record<'global' | 'shared', readonly ('f32' | 'f64')[]>>;
  /**
   * How each space is reached, where a pointer cannot be cast at will: by accesses of at least so many bytes, or only
   * as an array of integers of one width.
   */
  readonly memory?: Readonly<Record<'global' | 'shared' | 'local', 1 | 2 | 4 | 'array'>> | undefined;
}

type MemoryInstruction = ValueOf<'load' | 'store' | 'atomic'>;

/** Leaves only the accesses, atomics and dot products that the device has. Leaves registers. */
export function emulateFeatures(module: IrModule, options: FeatureOptions): void {
  const wideShared = options.memory?.shared === 'array' && hasWideSharedAtomics(module);
  const cellsOf = ({ data: { space } }: MemoryInstruction): Cells | undefined => {
    const reach = options.memory?.[space as 'global' | 'shared' | 'local'];
    if (reach !== 'array') return reach && { narrowest: reach, type: 'i32', vectors: true };
    return space === 'shared' && wideShared
      ? { narrowest: 8, type: 'i64', vectors: false }
      : { narrowest: 4, type: 'i32', vectors: false };
  };
  const rewrite = (instruction: Value, builder: Builder): Value | Value[] | undefined => {
    switch (instruction.operation) {
      case 'load':
      case 'store': {
        const cells = cellsOf(instruction);
        return cells && reshapeAccess(builder, instruction, cells);
      }
      case 'atomic':
        return emulateAtomic(builder, instruction, cellsOf(instruction), options);
      case 'dotProductSigned':
      case 'dotProductUnsigned':
      case 'dotProductMixed':
        return options.dotProduct ? undefined : multiplyBytes(builder, instruction);
      default:
        return undefined;
    }
  };
  for (const owner of [...module.functions.values()]) rewriteInstructions(module, owner, rewrite);
}

/** One array serves the whole module, so its elements must be as wide as the widest access that cannot be split. */
function hasWideSharedAtomics(module: IrModule): boolean {
  const isWide = ({ operation, data }: Value): boolean =>
    (operation === 'atomic' || operation === 'load' || operation === 'store') &&
    data.space === 'shared' &&
    (data.element === 'i64' || data.element === 'f64') &&
    data.ordering !== 'weak' &&
    data.ordering !== 'volatile';
  return [...module.functions.values()].some(({ blocks }) => blocks.some(({ body }) => body.some(isWide)));
}

function emulateAtomic(
  builder: Builder,
  { data, operands }: ValueOf<'atomic'>,
  cells: Cells | undefined,
  { floatAtomics }: FeatureOptions,
): Value[] | undefined {
  const { update, space, element, ordering, scope } = data;
  const arrayType = cells?.vectors === false ? cells.type : undefined;
  const native = floatAtomics[space as 'global' | 'shared'] as readonly string[];
  if (arrayType === undefined ? update !== 'floatAdd' || native.includes(element) : arrayType === element) {
    return undefined;
  }
  const build = (inner: Builder, [address, value, replacement]: Value[]): Value =>
    updateInCell(inner, data, arrayType ?? (element === 'f32' ? 'i32' : 'i64'), address, (before) => {
      if (update === 'exchange') return value;
      if (update === 'compareExchange') return inner.select(inner.equal(before, value), replacement, before);
      return inner.binary(update, before, value);
    });
  return builder.helper(`retry.${update}.${space}.${element}.${ordering}.${scope}`, operands, build, { pure: false });
}

function multiplyBytes(builder: Builder, { operation, operands }: Value): Value[] {
  return builder.helper(operation, operands, (inner, [left, right]) => {
    const byteOf = (word: Value, index: number, signed: boolean): Value =>
      signed
        ? inner.shiftRightSigned(inner.shiftLeft(word, 24 - 8 * index), 24)
        : inner.and(inner.shiftRightUnsigned(word, 8 * index), 0xff);
    return [0, 1, 2, 3]
      .map((index) =>
        inner.multiply(
          byteOf(left, index, operation !== 'dotProductUnsigned'),
          byteOf(right, index, operation === 'dotProductSigned'),
        ),
      )
      .reduce((sum, product) => inner.add(sum, product));
  });
}
