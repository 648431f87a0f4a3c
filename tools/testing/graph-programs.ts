// Kernels whose only interest is the shape of their control flow, and what each thread of one must compute.

import { Builder, createKernel, createModule, type IrModule, type Value } from '@ptx2spirv/ir';
import fc from 'fast-check';

/** Each block's successors. A block with none returns; the others list a later block first. */
export type Graph = readonly (readonly number[])[];

/** A thread takes this many steps by chance. After that it always goes forward, so it ends. */
const FREE_STEPS: number = 40;
const MULTIPLIER: number = 0x9e37_79b1;

/** Graphs of every kind: irreducible, with switches, early returns and dead blocks. */
export const anyGraph: fc.Arbitrary<Graph> = fc
  .array(fc.tuple(fc.nat(11), fc.array(fc.nat(200), { maxLength: 4 })), { minLength: 1, maxLength: 24, size: 'max' })
  .map((rows) => [
    ...rows.map(([step, others], index) => {
      if (step === 11 && index > 0) return [];
      const forward = Math.min(index + 1 + (step >> 2), rows.length);
      // Mostly two ways on, and as often nearby as anywhere.
      const chosen = others.length === 4 ? others : others.slice(0, 1);
      const near = (pick: number): number => Math.max(0, Math.min(index - 2 + (pick % 7), rows.length));
      return [forward, ...chosen.map((pick) => (pick > 100 ? pick % (rows.length + 1) : near(pick)))];
    }),
    [],
  ]);

/**
 * A kernel named `walk`, with registers. Each block mixes its number into two words, and stores their sum in the
 * thread's word of the buffer that is the one parameter. That store's line is the block's number plus one.
 */
export function buildGraphProgram(graph: Graph, decorate?: (builder: Builder, index: number) => void): IrModule {
  const module = createModule();
  const builder = new Builder(
    module,
    createKernel(module, 'walk', [{ name: 'out', type: 'i64', bytes: 8, alignment: 8 }]),
  );
  const thread = builder.system('threadIndex');
  const buffer = builder.append('argument', 'i64', [], { parameter: 0, offset: 0 });
  const address = builder.add(buffer, builder.resize(builder.multiply(thread, 4), 'i64'));
  const [state, echo, steps] = [thread, thread, builder.constant('i32', 0)].map((value) => builder.register(value));
  const blocks = graph.map(() => builder.createBlock());
  builder.jump(blocks[0]);

  graph.forEach((successors, index) => {
    builder.block = blocks[index];
    builder.line = index + 1;
    const mixed = builder.multiply(builder.add(builder.get(state), index + 1), MULTIPLIER);
    builder.set(state, mixed);
    if (index % 3 === 1) builder.set(echo, builder.xor(mixed, builder.get(echo)));
    builder.store('global', address, builder.add(mixed, builder.get(echo)));
    builder.set(steps, builder.add(builder.get(steps), 1));
    decorate?.(builder, index);
    const targets = successors.map((successor) => blocks[successor]);
    const choose = (): Value => {
      const choice = builder.binary('remainderUnsigned', builder.shiftRightUnsigned(mixed, 20), targets.length);
      return builder.select(builder.lessUnsigned(builder.get(steps), FREE_STEPS), choice, 0);
    };
    if (targets.length <= 1) builder.end(targets.length === 0 ? 'return' : 'jump', [], targets);
    else if (targets.length === 2) builder.branch(builder.equal(choose(), 0), targets[0], targets[1]);
    else builder.end('switch', [choose()], targets);
  });
  return module;
}

/** What the kernel leaves in a thread's word. */
export function walkGraph(graph: Graph, thread: number): number {
  let [state, echo] = [thread, thread];
  for (let index = 0, steps = 1; ; steps++) {
    state = Math.imul(state + index + 1, MULTIPLIER) >>> 0;
    if (index % 3 === 1) echo ^= state;
    const successors = graph[index];
    if (successors.length === 0) return (state + echo) >>> 0;
    index = successors[steps < FREE_STEPS ? (state >>> 20) % successors.length : 0];
  }
}

/** Long graphs of the shapes that make a careless structurer nest without bound, each with about `size` blocks. */
export function longGraphs(size: number): Record<string, Graph> {
  const chain = (successors: (index: number) => number[]): Graph => [
    ...Array.from({ length: size }, (_, index) => successors(index).map((to) => Math.max(0, Math.min(to, size)))),
    [],
  ];
  return {
    'early exits': chain((index) => [index + 1, size]),
    'early returns': chain((index) => (index % 2 === 0 ? [index + 2, index + 1] : [])),
    'else-ifs': chain((index) => (index % 2 === 0 ? [index + 2, index + 1] : [size])),
    'overlapping skips': chain((index) => [index + 1, index + 3]),
    'continues in one loop': chain((index) => [index + 1, 0]),
    'nested loops': chain((index) => [index + 1, index - 1]),
    'ladder with two ends': chain((index) => (index === 0 ? [1, size - 1] : [index + 1, Math.max(1, index - 1)])),
    'switch that falls through': chain((index) =>
      index === 0 ? Array.from({ length: Math.min(size, 4000) }, (_, to) => to + 1) : [index + 1],
    ),
  };
}
