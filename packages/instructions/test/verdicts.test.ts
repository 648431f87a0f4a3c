// Statements near the edge of what ptxas 13.0 takes, with its verdict. `pnpm compare:ptxas` looks for more.

import { expect, test } from 'vitest';
import type { Header } from '../../../tools/ptxas-comparison/headers.js';
import { askOurselves } from '../../../tools/ptxas-comparison/judges.js';

const header: Header = { version: 90, target: { architecture: 90, suffix: '' }, targetName: 'sm_90' };

test.each([
  ['atom.global.add.s64 %s64, [%b64], 1;', '`.s64` needs `.min` or `.max`'],
  ['atom.add.f16 %b16, [%b64], %b16;', '`.f16` needs `.noftz`'],
  ['atom.shared.add.v2.f32 {%f32, %f32}, [%b64], {%f32, %f32};', 'cannot take'],
  ['red.acquire.add.u32 [%b64], 1;', '`.acquire`'],
  ['bar.sync 16;', 'from 0 to 15'],
  ['bar.arrive 1, 48;', 'a multiple of 32'],
  ['shfl.up.b32 %b32, %b32, 1, 0;', 'was removed'],
  ['mbarrier.arrive.shared::cluster.b64 %b64, [%b32];', 'expected `_`'],
  ['mbarrier.arrive.release.b64 _, [%b64];', '`.release` needs `.cta` or `.cluster`'],
  ['cp.async.cg.shared.global [%b32], [%b64], 8;', '16'],
  ['ldmatrix.sync.aligned.m8n8.x1.b16 %b32, [%b64];', 'in braces'],
  ['mma.sync.aligned.m8n8k16.col.row.s32.s8.s8.s32 {%s32, %s32}, {%b32}, {%b32}, {%s32, %s32};', '`.row.col`'],
  ['wmma.load.a.sync.aligned.col.m8n8k32.s4 {%b32}, [%b64];', 'A must be `.row`'],
  ['tex.cube.v4.f32.s32 %v4, [a_texref, %v4];', 'cube map'],
  ['mul.s32.lo %s32, %s32, %s32;', '`.lo` must come right after `mul`'],
])('%s is refused', (statement, reason) => {
  expect(askOurselves(header, statement)).toContain(reason);
});

test.each([
  'atom.add.global.relaxed.u32 _, [%b64], 1;',
  'barrier.aligned.sync 0;',
  'ldmatrix.sync.aligned.m8n8.x1.b16 {%b32}, [%b32];',
  'mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%b32, %b32}, {%b32, 0}, {%b32}, {%b32, %b32};',
  'tex.1d.v4.f32.f32 %v4, [%b64, {%f32, %f32, %f32, %f32}];',
])('%s is valid', (statement) => {
  expect(askOurselves(header, statement)).toBeUndefined();
});
