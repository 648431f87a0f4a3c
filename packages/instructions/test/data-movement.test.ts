import type { Device } from '@ptx2spirv/runtime';
import { expect } from 'vitest';
import { deviceTests, loadKernel } from '../../../tools/testing/devices.js';

const testOnDevices = deviceTests();

/** Runs one thread on some words, and gives the words afterwards. */
function runOn(device: Device, body: string, words: number[], target?: string): number[] {
  return [...loadKernel(device, body, target === undefined ? {} : { target })(1, Uint32Array.from(words))];
}

testOnDevices('narrow loads extend by their type, and narrow stores leave their neighbours', (device) => {
  const body = `
    ld.global.s8 %d0, [%data+1];   st.global.b64 [%data+8], %d0;
    ld.global.u16 %r0, [%data+2];  st.global.b32 [%data+16], %r0;
    ld.global.s16 %q0, [%data+2];  mov.b128 {_, %d1}, %q0;  st.global.b32 [%data+20], %d1;
    st.global.u8 [%data+6], %d0;`;
  expect(runOn(device, body, [0x8001_f000, 0x1111_1111, 0, 0, 0, 0])).toEqual([
    0x8001_f000, 0x11f0_1111, 0xffff_fff0, 0xffff_ffff, 0x8001, 0xffff_ffff,
  ]);
});

testOnDevices('mov packs and unpacks, lowest element first', (device) => {
  const body = `
    .reg .v4 .b8 bytes; .reg .v2 .b32 pair;
    ld.global.b128 %q0, [%data];
    mov.b128 {%r0, %r1, _, %r3}, %q0;
    mov.b32 bytes, %r0;
    mov.b32 %r0, {bytes.w, bytes.z, bytes.y, 0x7f};
    mov.b32 {%h0, %h1}, %r1;
    mov.b64 %d0, {%h1, %h0, 5, %h1};
    mov.b64 pair, %d0;
    mov.v2.b32 pair, {pair.y, pair.x};
    mov.b128 %q1, {%r3, %r0, pair.x, pair.y};
    st.global.b128 [%data], %q1;`;
  expect(runOn(device, body, [0x0403_0201, 0xbbbb_aaaa, 7, 9])).toEqual([9, 0x7f02_0304, 0xbbbb_0005, 0xaaaa_bbbb]);
});

testOnDevices('a 256-bit store leaves the memory under a sink alone', (device) => {
  const body = `
    ld.global.v8.b32 {%r0, %r1, %r2, %r3, %r4, %r5, _, %r7}, [%data];
    st.global.v8.b32 [%data], {%r7, _, %r5, %r4, %r3, %r2, _, %r0};`;
  expect(runOn(device, body, [0, 1, 2, 3, 4, 5, 6, 7], 'sm_100')).toEqual([7, 1, 5, 4, 3, 2, 6, 0]);
});

testOnDevices('a generic address knows its space, and leads back to the same bytes', (device) => {
  const spaces = ['global', 'shared', 'local', 'param'];
  const addresses = ['mov.b64 %d0, %data', 'cvta.shared.u64 %d0, cell', 'cvta.local.u64 %d0, slot'];
  const rows = [...addresses, 'cvta.param.u64 %d0, data'].map((take, row) => {
    const tests = spaces.map((space, bit) => `isspacep.${space} %p0, %d0; @%p0 or.b32 %r0, %r0, ${1 << bit};`);
    return `${take}; mov.b32 %r0, 0; ${tests.join(' ')} st.u32 [%data+${4 * row}], %r0;`;
  });
  const body = `.shared .b32 cell[2]; .local .b32 slot; ${rows.join('\n')}
    st.u32 [cell+4], 77; cvta.shared.u64 %d0, cell+4; cvta.to.shared.u64 %d0, %d0;
    ld.shared.u32 %r0, [%d0]; st.u32 [%data+16], %r0;`;
  expect(runOn(device, body, [0, 0, 0, 0, 0])).toEqual([1, 2, 4, 9, 77]);
});

testOnDevices('alloca gives aligned memory, which stackrestore frees', (device) => {
  const body = `
    ld.u32 %d0, [%data];
    stacksave.u64 %d1;
    alloca.u64 %d2, %d0, 64;  st.local.u32 [%d2+8], 5;
    alloca.u64 %d3, 16;       st.local.u32 [%d3+8], 6;
    ld.local.u32 %r0, [%d2+8];
    stackrestore.u64 %d1;
    alloca.u64 %d4, %d0, 64;
    sub.u64 %d4, %d4, %d2;  and.b64 %d2, %d2, 63;
    st.u32 [%data], %r0;  st.u32 [%data+4], %d2;  st.u32 [%data+8], %d4;`;
  expect(runOn(device, body, [12, 1, 1])).toEqual([5, 0, 0]);
});

testOnDevices('lane masks, the warp and a cluster of one block follow from the thread index', (device) => {
  const names = ['lanemask_eq', 'lanemask_lt', 'lanemask_le', 'lanemask_gt', 'lanemask_ge', 'warpid'];
  const all = [...names, 'cluster_nctaid.y', 'tid.w'];
  const reads = all.map((name, index) => `mov.u32 %r0, %${name}; st.u32 [%d0+${4 * index}], %r0;`);
  const results = loadKernel(device, `mad.wide.u32 %d0, %t, 32, %data; ${reads.join(' ')}`)(40, new Uint32Array(320));
  for (let thread = 0; thread < 40; thread++) {
    const bit = 2 ** (thread % 32);
    const expected = [bit, bit - 1, 2 * bit - 1, 2 ** 32 - 2 * bit, 2 ** 32 - bit, thread >> 5, 1, 0];
    expect([...results.subarray(8 * thread, 8 * thread + 8)]).toEqual(expected);
  }
});

testOnDevices('hints change nothing', (device) => {
  const body = `
    createpolicy.fractional.L2::evict_last.b64 %d0, 0.5;
    prefetch.global.L2 [%data]; applypriority.L2::evict_normal [%data], 128; nanosleep.u32 10; pmevent 1;
    ld.global.nc.L2::cache_hint.u32 %r0, [%data], %d0;
    st.global.cs.u32 [%data+4], %r0;`;
  expect(runOn(device, body, [3, 0])).toEqual([3, 3]);
});

// Intel's vectoriser gets this wrong unless the thread id is hidden from it.
testOnDevices('an address may be the sign-extended low half of a 64-bit multiple of the thread index', (device) => {
  const body = `cvt.u64.u32 %d0, %t;  shl.b64 %d0, %d0, 35;  shr.s64 %d0, %d0, 32;  add.u64 %d0, %d0, %data;
    ld.global.u32 %r0, [%d0];  mad.wide.u32 %d1, %t, 4, %data;  st.global.u32 [%d1+256], %r0;`;
  const results = loadKernel(device, body)(
    32,
    Uint32Array.from({ length: 96 }, (_, index) => index),
  );
  expect([...results.subarray(64)]).toEqual(Array.from({ length: 32 }, (_, thread) => 2 * thread));
});
