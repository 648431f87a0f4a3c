// Copies callees' bodies into their callers.

import {
  type Block,
  createBlock,
  createRegister,
  createTerminator,
  createValue,
  type IrFunction,
  type IrModule,
  type Builder,
  type Register,
  rewriteInstructions,
  UnsupportedError,
  type Value,
  type ValueOf,
} from '@ptx2spirv/ir';

/** Calls that fan out at each level grow exponentially when they are inlined. */
const MOST_VALUES: number = 20_000_000;

/**
 * Inlines each call whose callee `wanted` picks, but not the calls inside those. It may leave
 * registers. Local variables must have been laid out, so that the copies can share the callee's frame.
 */
export function inlineCalls(module: IrModule, caller: IrFunction, wanted: (callee: IrFunction) => boolean): void {
  rewriteInstructions(module, caller, (instruction, builder) => {
    if (instruction.operation !== 'call' || !wanted(instruction.data)) return undefined;
    if (caller.valueCount > MOST_VALUES) {
      const message = `${caller.name} grows past ${MOST_VALUES} instructions when its synchronising calls are inlined`;
      throw new UnsupportedError(message, instruction.line);
    }
    return copyBody(builder, instruction.data, instruction.operands);
  });
}

function copyBody(builder: Builder, callee: IrFunction, values: readonly Value[]): Value[] {
  const caller = builder.function;
  const blocks = callee.blocks.map(() => createBlock(caller));
  const registers = callee.registers.map(({ type, name }) => createRegister(caller, type, name));
  const copies = new Array<Value | undefined>(callee.valueCount).fill(undefined);
  callee.parameters.forEach((parameter, index) => {
    copies[parameter.id] = values[index];
  });

  // A helper has no lines of its own, and takes the call's.
  const copyOf = (value: Value): Value =>
    (copies[value.id] ??= createValue(
      caller,
      value.operation,
      value.type,
      [],
      copyData(value, blocks, registers),
      value.line || builder.line,
    ) as Value);
  const copyInstruction = (instruction: Value): Value => {
    const copy = copyOf(instruction);
    copy.operands = instruction.operands.map(copyOf);
    return copy;
  };

  const after = createBlock(caller);
  after.phis = callee.results.map((type) => createValue(caller, 'phi', type, [], [], builder.line));
  callee.blocks.forEach(({ phis, body, end }, index) => {
    const block = blocks[index];
    block.phis = phis.map(copyInstruction) as ValueOf<'phi'>[];
    block.body = body.map(copyInstruction);
    const operands = end.operands.map(copyOf);
    if (end.kind === 'return') {
      block.end = createTerminator('jump', [], [after], end.line);
      after.phis.forEach((phi, result) => {
        phi.operands.push(operands[result]);
        phi.data.push(block);
      });
    } else {
      const targets = end.targets.map((target) => blocks[target.id]);
      block.end = createTerminator(end.kind, operands, targets, end.line || builder.line);
    }
  });
  builder.jump(blocks[0]);
  builder.block = after;
  return [...after.phis];
}

function copyData(value: Value, blocks: readonly Block[], registers: readonly Register[]): Value['data'] {
  if (value.operation === 'phi') return value.data.map((from) => blocks[from.id]);
  if (value.operation === 'get' || value.operation === 'set') return registers[value.data.id];
  return value.data;
}
