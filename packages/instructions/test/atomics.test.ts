// What the recorded cases do not reach: subnormal sums, locks under contention, and an mbarrier's transactions.

import fc from 'fast-check';
import { expect } from 'vitest';
import { deviceTests, loadKernel } from '../../../tools/testing/devices.js';

const testOnDevices = deviceTests();

const asFloat = (bits: number) => new Float32Array(Uint32Array.of(bits).buffer)[0];
const asBits = (value: number) => new Uint32Array(Float32Array.of(value).buffer)[0];
const flush = (value: number) => (Math.abs(value) < 2 ** -126 ? asFloat(asBits(value) & 0x8000_0000) : value);

// Exponents on both sides of the one from which the device's own addition is trusted.
const smallFloat = fc
  .tuple(fc.nat(1), fc.constantFrom(0, 1, 2, 23, 24, 25, 26, 27), fc.constantFrom(0, 1, 0x40_0001, 0x7f_ffff))
  .map(([sign, exponent, fraction]) => ((sign << 31) | (exponent << 23) | fraction) >>> 0);

testOnDevices('an f32 sum flushes subnormals in global memory and keeps them in shared', (device) => {
  const run = loadKernel(
    device,
    `.shared .align 4 .b8 cells[256];
    mad.wide.u32 %d0, %t, 16, %data;
    ld.global.v2.f32 {%f0, %f1}, [%d0];
    cvta.shared.u64 %d1, cells;
    mad.wide.u32 %d1, %t, 4, %d1;
    st.f32 [%d1], %f0;
    red.add.f32 [%d1], %f1;
    ld.f32 %f2, [%d1];
    atom.global.add.f32 %f3, [%d0], %f1;
    st.global.v2.f32 [%d0+8], {%f2, %f3};`,
    { strictFloat: true },
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(smallFloat, smallFloat), { minLength: 64, maxLength: 64 }), (pairs) => {
      const expected = pairs.flatMap(([cell, addend]) => {
        const [a, b] = [asFloat(cell), asFloat(addend)];
        return [asBits(flush(Math.fround(flush(a) + flush(b)))), addend, asBits(a + b), cell];
      });
      expect([...run(64, Uint32Array.from(pairs.flatMap((pair) => [...pair, 0, 0])))]).toEqual(expected);
    }),
    { numRuns: 20 },
  );
});

testOnDevices('contended 128-bit exchanges hand each value on whole', (device) => {
  const data = loadKernel(
    device,
    `cvt.u64.u32 %d0, %t;
    add.u64 %d0, %d0, 1;
    mov.b128 %q0, {%d0, %d0};
    atom.global.exch.b128 %q1, [%data], %q0;
    mad.wide.u32 %d1, %t, 16, %data;
    st.release.gpu.global.b128 [%d1+16], %q1;
    ld.acquire.gpu.global.b128 %q2, [%data];
    mov.b128 {%d2, %d3}, %q2;
    setp.ne.u64 %p0, %d2, %d3;
    @%p0 trap;`,
  )(96, new Uint32Array(4 * 97));
  const halves = (word: number) => Array.from({ length: 97 }, (_, index) => data[4 * index + word]);
  expect(halves(2)).toEqual(halves(0));
  expect(halves(0).sort((a, b) => a - b)).toEqual([...new Array(97).keys()]);
});

testOnDevices('an mbarrier waits for its transactions as well as its arrivals', (device) => {
  const steps = [
    ['arrive.expect_tx.shared.b64 _, [object], 48', 0],
    ['complete_tx.shared.b64 [object], 64', 0],
    ['arrive.shared.b64 _, [object]', 0],
    ['expect_tx.shared.b64 [object], 16', 1],
    ['arrive_drop.shared.b64 _, [object]', 1],
    ['arrive.shared.b64 _, [object]', 0],
    ['arrive.shared.b64 _, [object]', 1],
  ] as const;
  const lines = steps.map(
    ([step], index) => `mbarrier.${step};
    mbarrier.test_wait.parity.shared.b64 %p0, [object], 0;
    @%p0 st.global.u32 [%data+${4 * index}], 1;`,
  );
  const run = loadKernel(device, `.shared .b64 object; mbarrier.init.shared.b64 [object], 2; ${lines.join('\n')}`);
  expect([...run(1, new Uint32Array(steps.length))]).toEqual(steps.map(([, phase]) => phase));
});
