// Bulk copies of plain memory, which need Hopper's copy engine. None is translated.

import { OPERAND_TYPES } from '../atomics/operand-types.js';
import { type InstructionDeclaration, instruction, type OperandRule } from '../forms/declaration.js';
import { CACHE_POLICY } from './cache-hint.js';

const unsupported: string = 'bulk copies are not supported';

const SIZE: OperandRule<unknown> = { multipleOf: 16 };

const BULK = { since: '8.0 sm_90', unsupported } as const;

/** The operations and types of a bulk reduction into global memory. */
export const BULK_REDUCTION: {
  readonly op: readonly string[];
  readonly type: readonly string[];
  readonly needs: Readonly<Record<string, readonly string[]>>;
} = {
  op: ['and', 'or', 'xor', 'add', 'inc', 'dec', 'min', 'max'],
  type: ['b32', 'u32', 's32', 'b64', 'u64', 's64', 'f16', 'bf16', 'f32', 'f64'],
  needs: { ...OPERAND_TYPES, noftz: ['add.f16', 'add.bf16'], 'add.f16': ['noftz'], 'add.bf16': ['noftz'] },
};

/** `cp.async.bulk` and `cp.reduce.async.bulk` without a tensor map, their groups, and `st.bulk`. */
export const bulkCopies: readonly InstructionDeclaration[] = [
  instruction(
    'cp.async.bulk.space.global.mbarrier::complete_tx::bytes{.multicast::cluster}{.L2::cache_hint} [to]:shared, [from]:global, size:u32, [mbar]:shared{, mask:b16}{, policy:u64}',
    {
      ...BULK,
      space: ['shared::cta', 'shared::cluster'],
      name: 'cp.async.bulk',
      sinceWith: { 'shared::cta': '8.6' },
      needs: { 'multicast::cluster': ['shared::cluster'] },
      operands: { size: SIZE, mask: { present: (modifiers) => modifiers['multicast::cluster'] }, policy: CACHE_POLICY },
    },
  ),
  instruction(
    'cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [to]:shared, [from]:shared, size:u32, [mbar]:shared',
    { ...BULK, name: 'cp.async.bulk', operands: { size: SIZE } },
  ),
  instruction(
    'cp.async.bulk.global.shared::cta.bulk_group{.L2::cache_hint}{.cp_mask} [to]:global, [from]:shared, size:u32{, policy:u64}{, mask:b16}',
    {
      ...BULK,
      name: 'cp.async.bulk',
      sinceWith: { cp_mask: '8.6 sm_100' },
      operands: { size: SIZE, policy: CACHE_POLICY, mask: { present: ({ cp_mask }) => cp_mask } },
    },
  ),
  instruction(
    'cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.op.type [to]:shared, [from]:shared, size:u32, [mbar]:shared',
    {
      ...BULK,
      op: BULK_REDUCTION.op,
      type: ['b32', 'u32', 's32', 'u64'],
      name: 'cp.reduce.async.bulk',
      needs: { ...OPERAND_TYPES, u64: ['add'] },
      operands: { size: SIZE },
    },
  ),
  instruction(
    'cp.reduce.async.bulk.global.shared::cta.bulk_group{.L2::cache_hint}.op{.noftz}.type [to]:global, [from]:shared, size:u32{, policy:u64}',
    { ...BULK, ...BULK_REDUCTION, name: 'cp.reduce.async.bulk', operands: { size: SIZE, policy: CACHE_POLICY } },
  ),
  instruction('cp.async.bulk.prefetch.L2.global{.L2::cache_hint} [from], size:u32{, policy:u64}', {
    ...BULK,
    name: 'cp.async.bulk.prefetch',
    operands: { size: SIZE, policy: CACHE_POLICY },
  }),
  instruction('cp.async.bulk.commit_group', { ...BULK, name: 'cp.async.bulk.commit_group' }),
  instruction('cp.async.bulk.wait_group{.read} #pending:u32', { ...BULK, name: 'cp.async.bulk.wait_group' }),
  instruction('st.bulk{.weak}{.shared::cta} [a], size:u64, #value:u64', {
    name: 'st.bulk',
    since: '8.6 sm_100',
    operands: { size: { multipleOf: 8 }, value: { values: [0] } },
    unsupported,
  }),
  instruction('st.bulk{.weak}{.shared::cta} [a], size:u32, #value:u64', {
    name: 'st.bulk',
    since: '9.0 sm_100',
    operands: { size: { registerOnly: true }, value: { values: [0] } },
    unsupported,
  }),
];
