import type { Device } from '@ptx2spirv/runtime';
import { expect } from 'vitest';
import { deviceTests } from '../../../tools/testing/devices.js';

const testOnDevices = deviceTests();

/** Runs four threads. Each has its index in `t`, and stores `r` at the end, over a 99. */
function runFour(device: Device, functions: string, body: string): number[] {
  const module = device.load(`.version 8.0
    .target sm_80
    .address_size 64
    ${functions}
    .entry main(.param .u64 out) {
      .reg .pred p, q; .reg .b32 t, r, x; .reg .b64 a, f;
      mov.u32 t, %tid.x;
      ${body}
      ld.param.u64 a, [out];
      mad.wide.u32 a, t, 4, a;
      st.u32 [a], r;
    }`);
  const out = device.allocate(new Uint32Array(4).fill(99));
  module.launch({ kernel: 'main', grid: [1], block: [4], args: [out] });
  return [...out.read(new Uint32Array(4))];
}

testOnDevices('a guard keeps old values, and the carry flag, where it is false', (device) => {
  const body = `
    setp.lt.u32 p|q, t, 2;
    mov.u32 r, 10;
    @p add.u32 r, r, t;
    add.cc.u32 x, t, 0;
    @q add.cc.u32 x, t, -1;
    @!p setp.eq.u32 p, t, 3;
    @!p add.u32 r, r, 100;
    addc.u32 r, r, 0;`;
  expect(runFour(device, '', body)).toEqual([10, 11, 111, 11]);
});

testOnDevices('brx.idx picks its label, and an index past the list is a fault', (device) => {
  const body = (targets: string) => `
    arms: .branchtargets ${targets};
    mov.u32 r, 0;
    brx.idx t, arms;
    one: add.u32 r, r, 1;
    two: add.u32 r, r, 2;
    none:`;
  expect(runFour(device, '', body('two, none, one, two'))).toEqual([2, 0, 3, 2]);
  expect(() => runFour(device, '', body('two, none, one'))).toThrow(/branch/);
});

testOnDevices('exit in a callee ends the thread', (device) => {
  const functions = '.func stop(.reg .b32 n) { .reg .pred p; setp.eq.u32 p, n, 1; @p exit; }';
  expect(runFour(device, functions, 'call stop, (t); mov.u32 r, t;')).toEqual([0, 99, 2, 3]);
});

for (const size of [7, 23, 203]) {
  testOnDevices(`a struct of ${size} bytes is passed and returned by value`, (device) => {
    const last = size - 1;
    const functions = `.func (.param .align 1 .b8 result[${size}]) swap(.param .align 1 .b8 value[${size}]) {
      .reg .b32 first, last; .reg .b64 place;
      ld.param.u8 first, [value];  ld.param.u8 last, [value+${last}];
      mov.u64 place, value;  st.local.u8 [place], 50;
      st.param.u8 [result], last;  st.param.u8 [result+${last}], first;
    }`;
    const body = `.param .align 1 .b8 before[${size}], after[${size}];
      st.param.u8 [before], t;  st.param.u8 [before+${last}], 7;
      call (_), swap, (before);
      call (after), swap, (before);
      ld.param.u8 r, [after];  ld.param.u8 x, [after+${last}];
      mad.lo.u32 r, r, 10, x;`;
    expect(runFour(device, functions, body)).toEqual([70, 71, 72, 73]);
  });
}

testOnDevices('a call through a table or a prototype reaches the function, whatever it calls its types', (device) => {
  const functions = `
    .func (.param .f32 r) same(.param .f32 a) { .reg .f32 v; ld.param.f32 v, [a]; st.param.f32 [r], v; }
    .func (.param .b32 r) next(.param .b32 a) { .reg .b32 v; ld.param.b32 v, [a]; add.u32 v, v, 1; st.param.b32 [r], v; }
    .const .u64 table[2] = {same, next};`;
  const body = `
    shape: .callprototype (.param .b32 _) _ (.param .b32 _);
    and.b32 x, t, 1;
    ld.const.u64 f, table[x];
    call (r), f, (t), shape;
    call (r), f, (r), table;`;
  expect(runFour(device, functions, body)).toEqual([0, 3, 2, 5]);
});

testOnDevices('an unsized last parameter takes an array of any size, or none', (device) => {
  const functions = `.func (.reg .b32 r) pick(.reg .b32 n, .param .align 4 .b8 rest[]) {
    .reg .pred p; .reg .b64 place;
    mov.u32 r, 1;  setp.eq.u32 p, n, 9;  @p ret;
    mov.u64 place, rest;  mad.wide.u32 place, n, 4, place;  ld.local.u32 r, [place];
  }`;
  const body = `.param .align 4 .b8 list[16];
    st.param.v2.b32 [list], {10, 20};  st.param.v2.b32 [list+8], {30, 40};
    call (r), pick, (t, list);  call (x), pick, (9);  add.u32 r, r, x;`;
  expect(runFour(device, functions, body)).toEqual([11, 21, 31, 41]);
});
