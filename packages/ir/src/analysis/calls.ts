// The call graph.

import type { IrFunction, IrModule } from '../program.js';
import { postorder } from './graph.js';

/** The distinct functions that a function calls directly. */
export function findCallees(caller: IrFunction): IrFunction[] {
  const callees = new Set<IrFunction>();
  for (const block of caller.blocks) {
    for (const instruction of block.body) if (instruction.operation === 'call') callees.add(instruction.data);
  }
  return [...callees];
}

/** A module's functions, each after those that it calls, except within a cycle of calls. */
export function calleesFirst(module: IrModule): IrFunction[] {
  const functions = [...module.functions.values()];
  const indices = new Map(functions.map((member, index) => [member, index]));
  const root = functions.length;
  const calleesOf = (index: number): number[] =>
    index === root
      ? [...functions.keys()].reverse()
      : findCallees(functions[index]).map((callee) => indices.get(callee) as number);
  return postorder(root + 1, root, calleesOf)
    .slice(0, -1)
    .map((index) => functions[index]);
}

/** A function and all that it calls, directly or not. */
export function reachedFrom(root: IrFunction): Set<IrFunction> {
  const reached = new Set([root]);
  for (const caller of reached) for (const callee of findCallees(caller)) reached.add(callee);
  return reached;
}
