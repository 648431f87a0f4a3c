// The memory through which a block's threads synchronise: counters for the block, and columns with a
// word for each thread. It is shared memory if there is room, and otherwise part of a global buffer.

import {
  type AtomicUpdate,
  type Builder,
  createVariable,
  type IrFunction,
  type IrModule,
  type Kernel,
  type Operand,
  reachedFrom,
  type Value,
  type Variable,
} from '@ptx2spirv/ir';
import { alignUp, WIDEST_ACCESS } from '../memory/placement.js';
import { findVariables } from '../memory/variable-addresses.js';
import { mostThreads, WARP_SIZE } from './sites.js';

/** What CUDA lets a launch ask for without opting in to more. */
const USUAL_SHARED_BYTES: number = 49_152;

/** How many words of each kind a kernel needs. */
export interface ScratchSize {
  readonly counters: number;
  readonly columns: number;
}

/** One kernel's scratch memory. */
export class Scratch {
  private readonly space: 'shared' | 'global';
  private readonly columns: number;
  private readonly counters: Variable | undefined;
  private readonly wordsPerThread: number;

  constructor(module: IrModule, owner: IrFunction, size: ScratchSize, sharedBytes: number) {
    const kernel = owner.kernel as Kernel;
    const needed = 4 * (size.counters + size.columns * mostThreads(kernel));
    const fits = needed === 0 || sharedInUse(owner, size) + alignUp(needed, WIDEST_ACCESS) <= sharedBytes;
    this.space = fits ? 'shared' : 'global';
    this.columns = size.columns;
    // In the global buffer the counters follow the columns, as more of them.
    this.wordsPerThread = size.columns + (fits ? 0 : Math.ceil(size.counters / WARP_SIZE));
    kernel.resources[fits ? 'sharedScratchPerThread' : 'globalScratchPerThread'] = 4 * this.wordsPerThread;
    if (fits && size.counters > 0) {
      this.counters = createVariable(`${owner.name}.counters`, 'shared', 4 * size.counters, 4);
      module.variables.set(this.counters.name, this.counters);
    }
  }

  /** The address of a counter. */
  counter(builder: Builder, index: Operand): Value {
    const word = builder.operand('i32', index);
    if (this.counters === undefined) return this.cell(builder, this.columns, word);
    return builder.add(builder.address(this.counters), builder.shiftLeft(word, 2));
  }

  /** The address of this thread's word in a column. */
  own(builder: Builder, column: number): Value {
    return this.cell(builder, column, builder.system('threadIndex'));
  }

  /** The address of the word that a lane of this thread's warp has in a column. */
  ofLane(builder: Builder, column: number, lane: Value): Value {
    return this.cell(builder, column, builder.add(firstOfWarp(builder), lane));
  }

  load(builder: Builder, address: Value): Value {
    return builder.load(this.space, 'i32', address);
  }

  store(builder: Builder, address: Value, value: Operand): void {
    builder.store(this.space, address, builder.operand('i32', value));
  }

  update(builder: Builder, update: AtomicUpdate, address: Value, value: Operand): void {
    builder.atomic(update, this.space, address, [builder.operand('i32', value)], { scope: 'block' });
  }

  private cell(builder: Builder, column: number, thread: Value): Value {
    const rows = builder.and(builder.add(threadsInBlock(builder), WARP_SIZE - 1), -WARP_SIZE);
    const offset = builder.shiftLeft(builder.add(builder.multiply(rows, column), thread), 2);
    if (this.space === 'shared') return builder.add(builder.system('sharedScratch'), offset);
    const wide = (value: Value): Value => builder.resize(value, 'i64');
    const block = (['Y', 'X'] as const).reduce(
      (outer, axis) =>
        builder.add(
          builder.multiply(outer, wide(builder.system(`gridSize${axis}`))),
          wide(builder.system(`block${axis}`)),
        ),
      wide(builder.system('blockZ')),
    );
    const start = builder.multiply(block, wide(builder.multiply(rows, 4 * this.wordsPerThread)));
    return builder.add(builder.system('scratchAddress'), builder.add(start, wide(offset)));
  }
}

/** A few counters are worth the risk of crowding out dynamic memory, as the launch then fails plainly. */
function sharedInUse(owner: IrFunction, { columns }: ScratchSize): number {
  const variables = [...new Set([...reachedFrom(owner)].flatMap((member) => findVariables(member, 'shared')))];
  const bytes = variables.reduce((sum, variable) => sum + alignUp(variable.bytes, WIDEST_ACCESS), 0);
  return columns > 0 && variables.some((variable) => variable.external) ? Math.max(bytes, USUAL_SHARED_BYTES) : bytes;
}

/** The number of threads in the block. */
export function threadsInBlock(builder: Builder): Value {
  const row = builder.multiply(builder.system('blockSizeX'), builder.system('blockSizeY'));
  return builder.multiply(row, builder.system('blockSizeZ'));
}

/** The number of threads in this one's warp, which is less than 32 only at the end of the block. */
export function lanesInWarp(builder: Builder): Value {
  return builder.binary('minimumUnsigned', builder.subtract(threadsInBlock(builder), firstOfWarp(builder)), WARP_SIZE);
}

function firstOfWarp(builder: Builder): Value {
  return builder.and(builder.system('threadIndex'), -WARP_SIZE);
}
