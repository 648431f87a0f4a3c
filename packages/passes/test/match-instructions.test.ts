import { expect, test } from 'vitest';
import { kernelWith, match } from './source-passes.js';

function report(body: string): string[] {
  const source = kernelWith(body);
  return match(source).diagnostics.map(
    ({ code, span, message, help }) =>
      `${code} at ${source.slice(span.start, span.end)}: ${message}${help ? `; ${help}` : ''}`,
  );
}

// ptxas 13.0 gives the same verdict on every statement in this file.
test.each([
  'add.s32 u32, s32, b32',
  'and.b32 f32, u32, 0f3F800000',
  'add.f32.rn b32, f32, 1.5',
  'add.u32 u32, u32+1, table+4',
  'add.u32 pair.x, pair.y, WARP_SZ',
  'and.pred pred, !other, 1',
  'setp.lt.s32 _|pred, s32, 0',
  'ld.global.s8 b64, [b64+-4]',
  'ld.f32 b64, [tile]',
  'ld.shared.b32 {b32}, tile[u32+1]',
  'ld.v2.f32 {u32, s32}, [u64]',
  'ld.local.v2.b32 {_, f32}, [16]',
  'st.v2.b32 [u64], {b32, 1.5}',
  'cvt.u32.u16 u32, %tid.x',
  'mov.u16 b16, %ctaid.y',
  'mov.v4.u32 {u32, _, _, s32}, %ntid',
  'mov.b64 b64, pair',
  'mov.u64 u64, one',
  'cvta.shared.u64 u64, tile+8',
  'call (u32), one, (7)',
  'call (_), one, (f32)',
])('%s is valid', (statement) => {
  expect(report(`${statement};`)).toEqual([]);
});

test.each([
  'addd.u32 u32, u32, 1',
  'add.rnn.f32 f32, f32, f32',
  'add.rn.rz.f32 f32, f32, f32',
  'add.ftz.ftz.f32 f32, f32, f32',
  'fma.f32 f32, f32, f32, f32',
  'div.f32 f32, f32, f32',
  'popc.b16 u32, b16',
  'ld.shared::block.u32 u32, [u32]',
  'ld.v3.u32 {u32, u32, u32}, [u64]',
  'ld.acquire.u32 u32, [u64]',
  'ld.volatile.const.u32 u32, [limit]',
  'ld.relaxed.cluster.u32 u32, [u64]',
  'ld.b128 b64, [u64]',
  'add.u32 u32, u32',
  'add.u32 4, u32, u32',
  'add.s32 s32, s32, f32',
  'add.u64 u64, u64, u32',
  'add.f16 f16, f16, 1.0',
  'add.u32 u32, %laneid, 1',
  'add.u32 u32, pair, 1',
  'add.u32 u32, -u32, 1',
  'add.u32 u32, limit, 1',
  'mov.f32 f32, 1',
  'mov.u32 u32, %tid',
  'mov.u64 u64, %laneid',
  'mov.u32 u32, %clusterid.x',
  'mov.b64 b64, {u32, f32}',
  'mov.b64 {_, _}, b64',
  'ld.u64 u32, [u64]',
  'ld.u32 u32, u64',
  'ld.u32 u32, [f32]',
  'ld.global.u32 u32, [16]',
  'ld.global.u32 u32, [tile]',
  'ld.u32 u32, [limit]',
  'ld.v4.f32 {f32, f32}, [u64]',
  'cvta.global.u64 u64, tile',
  'st.param.u64 [data], u64',
  'st.v2.b32 [u64], {%tid.x, b32}',
  'pmevent 16',
  'bra u64',
  'call (u32), one, (u64)',
  'call one, (u32)',
  '.param .align 8 .b8 x[8]; call blob, (x)',
  '.param .b32 x; @pred st.param.b32 [x], 1',
  'call u64, (u32)',
  'call main, (u64)',
])('%s is refused, once', (statement) => {
  const reports = report(`${statement};`);
  expect(reports).toHaveLength(1);
  expect(reports[0]).toMatchSnapshot();
});

test('reports each of several mistakes, and keeps the instructions between them', () => {
  const { module, diagnostics } = match(kernelWith('addd.u32 u32, u32, 1; mov.u32 u32, 1; mov.f32 f32, 1;'));
  expect(diagnostics.map(({ code }) => code)).toEqual(['unknown-opcode', 'operand-type']);
  expect([...module.bodies.values()].flat()).toMatchObject([{ form: { name: 'mov' } }]);
});
