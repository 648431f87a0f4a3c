// A device's thread ends only by returning from its kernel. So a function that may end the thread gives
// one more result, which says that it did, and each caller passes that on.

import { Builder, calleesFirst, findCallees, type IrFunction, type IrModule, rewriteInstructions } from '@ptx2spirv/ir';

/** Replaces every `exit` with returns. Assumes no recursion and no `callIndirect`. */
export function propagateExits(module: IrModule): void {
  const exiting = new Set<IrFunction>();
  for (const owner of calleesFirst(module)) {
    if (exiting.size > 0 && findCallees(owner).some((callee) => exiting.has(callee))) {
      rewriteInstructions(module, owner, (call, builder) => {
        if (call.operation !== 'call' || !exiting.has(call.data)) return undefined;
        const results = builder.call(call.data, call.operands);
        builder.when(results[results.length - 1], () => builder.exit());
        return results.slice(0, -1);
      });
    }
    if (!owner.blocks.some(({ end }) => end.kind === 'exit')) continue;
    replaceExits(new Builder(module, owner));
    if (owner.kernel === undefined) exiting.add(owner);
  }
}

function replaceExits(builder: Builder): void {
  const owner = builder.function;
  for (const block of owner.blocks) {
    const { kind, operands, line } = block.end;
    if (kind !== 'exit' && kind !== 'return') continue;
    const results = kind === 'exit' ? owner.results.map((type) => builder.undefined(type)) : operands;
    builder.block = block;
    builder.line = line;
    builder.end('return', owner.kernel ? [] : [...results, builder.truth(kind === 'exit')]);
  }
  if (owner.kernel === undefined) owner.results = [...owner.results, 'bool'];
}
