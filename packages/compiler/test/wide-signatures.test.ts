import { compile } from '@ptx2spirv/compiler';
import { expect, test } from 'vitest';
import { deviceTests } from '../../../tools/testing/devices.js';
import { driverTest, expectValidSpirv } from '../../../tools/testing/drivers.js';

const onDevices = deviceTests();
const HEADER = '.version 8.0\n.target sm_80\n.address_size 64\n';
const TARGETS = ['opencl', 'vulkan'] as const;
const list = <Item>(count: number, item: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => item(index));
const mix = (values: readonly number[]) => values.reduce((sum, value) => (Math.imul(sum, 31) + value) >>> 0, 0);

const widthAt = (index: number) => [8, 32, 16][index % 3];
const mixParameters = (count: number) =>
  list(count, (index) => `ld.param.u${widthAt(index)} %r, [p${index}]; mad.lo.u32 %sum, %sum, 31, %r;`).join('\n');
const parameters = (count: number) => list(count, (index) => `.param .u${widthAt(index)} p${index}`).join();

// The variable and the dynamic memory each add a hidden argument.
const wideKernel = (count: number) => `${HEADER}.global .u32 start = 7; .extern .shared .u32 cell[];
.entry main(${parameters(count)}, .param .align 1 .b8 odd[3], .param .u64 out) {
  .reg .b32 %r, %sum; .reg .b64 %out;
  ld.global.u32 %sum, [start]; st.volatile.shared.u32 [cell], %sum; ld.volatile.shared.u32 %sum, [cell];
  ${mixParameters(count)}
  ld.param.u8 %r, [odd+2]; mad.lo.u32 %sum, %sum, 31, %r;
  ld.param.u64 %out, [out]; st.global.u32 [%out], %sum;
}`;

const words = (count: number, prefix: string) => list(count, (index) => `${prefix}${index}`);
const signature = (name: string, count: number) =>
  `.func (.reg .b32 %sum) ${name}(${words(count, '.reg .b32 %p').join()})`;
// `outer` turns its parameters round and calls itself once for each step of the thread's index.
const wideFunctions = (count: number) => `${HEADER}${signature('inner', count)} {
  mov.u32 %sum, 0; ${list(count, (index) => `mad.lo.u32 %sum, %sum, 31, %p${index};`).join('\n')} ret;
}
${signature('outer', count)} {
  .reg .pred %ends; .reg .b32 %left;
  setp.eq.u32 %ends, %p0, 0; sub.u32 %left, %p0, 1;
  @%ends call (%sum), inner, (${words(count, '%p').join()});
  @!%ends call (%sum), outer, (%left, ${words(count, '%p').slice(2).join()}, %p1);
  ret;
}
.entry main(.param .u64 out) {
  .reg .b32 %t, %sum; .reg .b64 %out;
  mov.u32 %t, %tid.x;
  call (%sum), outer, (%t, ${list(count - 1, (index) => index + 1).join()});
  ld.param.u64 %out, [out]; mad.wide.u32 %out, %t, 4, %out; st.global.u32 [%out], %sum;
}`;

driverTest.each(TARGETS)('signatures on each side of 255 parameters are valid for %s', (target) => {
  for (const source of [...[251, 252, 300].map(wideKernel), ...[224, 255, 300].map(wideFunctions)]) {
    expectValidSpirv(compile(source, { target }).words as Uint32Array, target);
  }
});

test('an OpenCL kernel has an argument block only past 255 arguments', () => {
  const blockOf = (count: number) => compile(wideKernel(count)).description?.kernels[0].argumentBlock;
  expect(blockOf(251)).toBeUndefined();
  expect(blockOf(252)).toEqual({ passing: 'value', size: 688 });
});

onDevices('a kernel takes 300 parameters', (device) => {
  const values = list(300, (index) => (index * 77) % 251);
  const arrays = { 8: Uint8Array, 16: Uint16Array, 32: Uint32Array } as const;
  const out = device.allocate(new Uint32Array(1));
  const args = [...values.map((value, index) => arrays[widthAt(index) as 8].of(value)), Uint8Array.of(1, 2, 3), out];
  device.load(wideKernel(300)).launch({ kernel: 'main', grid: [1], block: [1], sharedBytes: 4, args });
  expect([...out.read(new Uint32Array(1))]).toEqual([mix([7, ...values, 3])]);
});

onDevices('functions take 300 parameters', (device) => {
  const out = device.allocate(new Uint32Array(3));
  device.load(wideFunctions(300)).launch({ kernel: 'main', grid: [1], block: [3], args: [out] });
  const turned = (steps: number) => list(299, (index) => ((index + steps) % 299) + 1);
  expect([...out.read(new Uint32Array(3))]).toEqual(list(3, (thread) => mix(turned(thread))));
});

test('an import with more parameters than SPIR-V allows is refused', () => {
  const call = `.entry main() { .reg .b32 %sum; call (%sum), far, (${list(256, () => 1).join()}); }`;
  expect(compile(`${HEADER}.extern ${signature('far', 256)};\n${call}`).diagnostics).toMatchObject([
    { severity: 'error', message: expect.stringContaining('far takes 256 scalars') },
  ]);
});

driverTest.each(TARGETS)('only the name of an entry point must fit in SPIR-V, for %s', (target) => {
  const long = (letter: string, length = 300_000) => letter.repeat(length);
  const source = (kernel: string) =>
    `${HEADER}.func ${long('f')}() { trap; }\n.entry ${kernel}(.param .u32 ${long('p')}) { call ${long('f')}; }`;
  expectValidSpirv(compile(source(long('k', 65_535)), { target, debug: true }).words as Uint32Array, target);
  expect(compile(source(long('k')), { target }).diagnostics).toMatchObject([
    { severity: 'error', message: expect.stringContaining('300000 characters') },
  ]);
});
