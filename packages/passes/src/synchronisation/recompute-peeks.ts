// A lane need not ask another for a value that follows from that lane's place in the block: it can work the value out.
// That is so of nearly all the row addresses of `ldmatrix`, and a driver can then move the work out of loops, where a
// shuffle has to stay.

import {
  type Block,
  type Builder,
  type IrFunction,
  type IrModule,
  isComputation,
  orderBlocks,
  rewriteInstructions,
  type Value,
} from '@ptx2spirv/ir';
import { Divergence } from './analysis/divergence.js';
import { sumOf } from './analysis/sums.js';
import { BY_LANE } from './analysis/variation.js';

/** The most instructions that are repeated to save one shuffle. */
const LONGEST: number = 64;

/** Replaces each `peek` at an address-like value by the computation of that value for the other lane. Assumes SSA. */
export function recomputePeeks(module: IrModule): void {
  for (const owner of [...module.functions.values()]) {
    if (owner.kernel !== undefined && owner.blocks.some(({ body }) => body.some(isCandidate))) recompute(module, owner);
  }
}

/** A share with a key may meet one elsewhere, which offers something else. */
function isCandidate({ operation, operands: [share] }: Value): boolean {
  return operation === 'peek' && share.operation === 'share' && share.data.key === undefined;
}

function recompute(module: IrModule, kernel: IrFunction): void {
  orderBlocks(kernel);
  const divergence = new Divergence(kernel, ({ operation }) => operation === 'share', false);
  if (!divergence.complete) return;
  const analysed = kernel.valueCount;
  let block: Block | undefined;
  let copies = new Map<Value, Map<Value, Value>>();

  rewriteInstructions(module, kernel, (peek, builder) => {
    if (peek.operation !== 'peek' || !isCandidate(peek)) return undefined;
    const [share, lane] = peek.operands;
    const offered = share.operands[1 + peek.data];
    const isCommon = (value: Value): boolean =>
      value.id < analysed && divergence.variationIn(builder.block, value) < BY_LANE;
    if (!followsFromPlace(offered, isCommon)) return undefined;
    if (block !== builder.block) [block, copies] = [builder.block, new Map()];
    const known = copies.get(lane) ?? new Map<Value, Value>();
    copies.set(lane, known);

    // With the constant last, addresses that differ only by one share a register.
    const { terms, constant } = sumOf(offered, isCommon);
    const ordered = [...terms].sort(([a], [b]) => Number(isCommon(a)) - Number(isCommon(b)) || a.id - b.id);
    const total = ordered.reduce(
      (sum, [term, factor]) => builder.add(sum, builder.multiply(inLane(builder, term, lane, isCommon, known), factor)),
      builder.constant('i32', 0),
    );
    return builder.add(total, constant);
  });
}

function followsFromPlace(value: Value, isCommon: (value: Value) => boolean): boolean {
  const parts = new Set([value]);
  for (const part of parts) {
    const { operation, operands } = part;
    if (operation === 'constant' || operation === 'system' || isCommon(part)) continue;
    // The other lane's divisor may be zero if that lane is not there.
    const mayStop = /^(divide|remainder)/.test(operation) && operands[1].operation !== 'constant';
    if (!isComputation(operation) || mayStop || parts.size > LONGEST) return false;
    for (const operand of operands) parts.add(operand);
  }
  return true;
}

/** What a value is in another lane of the warp. */
function inLane(
  builder: Builder,
  value: Value,
  lane: Value,
  isCommon: (value: Value) => boolean,
  known: Map<Value, Value>,
): Value {
  if (value.operation === 'constant' || isCommon(value)) return value;
  let copy = known.get(value);
  if (copy === undefined) {
    copy =
      value.operation === 'system'
        ? coordinateOf(builder, value, lane)
        : builder.append(
            value.operation,
            value.type,
            value.operands.map((operand) => inLane(builder, operand, lane, isCommon, known)),
            undefined,
          );
    known.set(value, copy);
  }
  return copy;
}

function coordinateOf(builder: Builder, own: Value, lane: Value): Value {
  const index = builder.or(builder.and(builder.system('threadIndex'), ~31), lane);
  if (own.data === 'threadIndex') return index;
  if (own.data === 'threadX') return builder.binary('remainderUnsigned', index, builder.system('blockSizeX'));
  if (own.data !== 'threadY' && own.data !== 'threadZ') return own;
  const row = builder.binary('divideUnsigned', index, builder.system('blockSizeX'));
  return builder.binary(
    own.data === 'threadY' ? 'remainderUnsigned' : 'divideUnsigned',
    row,
    builder.system('blockSizeY'),
  );
}
