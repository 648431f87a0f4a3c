import {
  type Block,
  createValue,
  findDominators,
  findLoops,
  forEachInstruction,
  type IrFunction,
  orderBlocks,
} from '@ptx2spirv/ir';
import { buildSsa, makeReducible, structureControlFlow } from '@ptx2spirv/passes';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  anyGraph,
  buildGraphProgram,
  type Graph,
  longGraphs,
  walkGraph,
} from '../../../tools/testing/graph-programs.js';
import { runInLockstep } from './lockstep.js';

const THREADS = 12;

function reducible(graph: Graph, hasBarrier = (_index: number) => false) {
  const module = buildGraphProgram(graph, (builder, index) => {
    if (hasBarrier(index)) builder.append('blockBarrier', 'void', [], undefined);
  });
  buildSsa(module);
  makeReducible(module);
  return { module, kernel: module.functions.get('walk') as IrFunction };
}

function structured(graph: Graph) {
  const { module, kernel } = reducible(graph);
  structureControlFlow(module);
  return kernel;
}

function count(kernel: IrFunction, operation: string) {
  let total = 0;
  forEachInstruction(kernel, (instruction) => {
    if (instruction.operation === operation) total++;
  });
  return total;
}

function deepestNesting(kernel: IrFunction) {
  const { parents } = findDominators(kernel);
  const depths = [0];
  for (const { id, construct } of kernel.blocks) {
    depths[id] ??= depths[parents[id]] + Number(kernel.blocks[parents[id]].construct !== undefined);
    if (construct !== undefined) depths[construct.merge.id] = depths[id];
  }
  return depths.reduce((deepest, depth) => Math.max(deepest, depth));
}

describe('makeReducible', () => {
  test('leaves only cycles whose header dominates them', () => {
    fc.assert(
      fc.property(anyGraph, (graph) => {
        const { kernel } = reducible(graph);
        orderBlocks(kernel);
        const dominators = findDominators(kernel);
        for (const { id, end } of kernel.blocks) {
          for (const target of end.targets) expect(target.id > id || dominators.dominates(target.id, id)).toBe(true);
        }
      }),
    );
  });

  test('adds nothing to nested loops', () => {
    expect(reducible([[1], [2, 1], [3, 0], []]).kernel.blocks).toHaveLength(5);
  });
});

describe('structureControlFlow', () => {
  test("keeps each thread's result, copies no block, and has threads in one round meet at a barrier", () => {
    fc.assert(
      fc.property(anyGraph, fc.nat(2 ** 25), (graph, barriers) => {
        const { module, kernel } = reducible(graph, (index) => (barriers >> index) % 2 === 1);
        const { innermost } = findLoops(kernel);
        const headers = new Map<Block, Block[]>();
        for (const block of kernel.blocks) {
          headers.set(block, []);
          for (let loop = innermost[block.id]; loop; loop = loop.parent) headers.get(block)?.push(loop.header);
        }
        const stores = count(kernel, 'store');
        structureControlFlow(module);
        expect(count(kernel, 'store')).toBe(stores);

        const rounds = Array.from({ length: THREADS }, () => new Map<Block, number>());
        const groups = new Map<string, number[]>();
        const results = runInLockstep(kernel, THREADS, (block, threads) => {
          const around = headers.get(block);
          if (around === undefined) return;
          for (const thread of threads) {
            const known = rounds[thread];
            rounds[thread] = new Map(
              around.map((header) => [header, (known.get(header) ?? 0) + Number(header === block)]),
            );
            if (!block.body.some(({ operation }) => operation === 'blockBarrier')) continue;
            const meeting = [block.id, ...rounds[thread].values()].join();
            expect(groups.get(meeting) ?? threads).toBe(threads);
            groups.set(meeting, threads);
          }
        });
        expect(results).toEqual(results.map((_, thread) => walkGraph(graph, thread)));
      }),
      { numRuns: 200 },
    );
  });

  test("leaves no switch beside a subgroup operation, and keeps each thread's result", () => {
    fc.assert(
      fc.property(anyGraph, (graph) => {
        const { module, kernel } = reducible(graph);
        kernel.blocks[0].body.push(createValue(kernel, 'subgroupBarrier', 'void', [], undefined, 0));
        structureControlFlow(module);
        expect(kernel.blocks.filter(({ end }) => end.kind === 'switch')).toEqual([]);
        const results = runInLockstep(kernel, THREADS, () => {});
        expect(results).toEqual(results.map((_, thread) => walkGraph(graph, thread)));
      }),
    );
  });

  test.each<[string, Graph]>([
    ['if', [[1, 2], [2], []]],
    ['if and else', [[1, 2], [3], [3], []]],
    ['if with &&', [[1, 3], [2, 3], [3], []]],
    ['early return', [[2, 1], [], []]],
    ['while', [[2, 1], [0], []]],
    ['do while', [[1, 0], []]],
    ['break after some work', [[1, 4], [3, 2], [4], [0], []]],
    ['return from a loop', [[1, 4], [3, 2], [], [0], []]],
    ['continue from a nested if', [[1, 3], [2, 4], [3], [4], [5, 0], []]],
    ['switch', [[1, 2, 3], [4], [4], [4], []]],
  ])('needs no selector for %s', (_, graph) => {
    expect(count(structured(graph), 'equal')).toBe(count(reducible(graph).kernel, 'equal'));
  });

  test('leaves no branch with equal targets among loops that nest deeply', () => {
    const depth = 40;
    const graph = [...Array(2 * depth).keys()].map((at) => (at < depth ? [at + 1] : [at + 1, 2 * depth - 1 - at]));
    const kernel = structured([...graph, []]);
    expect(kernel.blocks.filter(({ end }) => end.kind === 'branch' && end.targets[0] === end.targets[1])).toEqual([]);
    const results = runInLockstep(kernel, 4, () => {});
    expect(results).toEqual(results.map((_, thread) => walkGraph([...graph, []], thread)));
  });

  test.each(Object.keys(longGraphs(1)))('keeps a long chain of %s shallow, small and right', (shape) => {
    const size = 400;
    const kernel = structured(longGraphs(size)[shape]);
    expect(deepestNesting(kernel)).toBeLessThan(72);
    expect(kernel.blocks.length).toBeLessThan(size * 12);
    expect(count(kernel, 'phi')).toBeLessThan(size * 16);

    const graph = longGraphs(120)[shape];
    const results = runInLockstep(structured(graph), 4, () => {});
    expect(results).toEqual(results.map((_, thread) => walkGraph(graph, thread)));
  });
});
