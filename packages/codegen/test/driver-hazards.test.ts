// Shapes of code that some driver gets wrong unless the compiler or the runtime steers round them.

import { expect } from 'vitest';
import { CONSTANT_PRODUCTS } from '../../../tools/testing/constant-products.js';
import { deviceTests, loadKernel } from '../../../tools/testing/devices.js';
import { driverTest } from '../../../tools/testing/drivers.js';
import { onDevice, onInterpreter, runStatements } from '../../../tools/testing/statements.js';

const deviceTest = deviceTests();

driverTest.each(['vulkan', 'opencl:intel', 'opencl:pocl'])('arithmetic with constants is exact on %s', (selector) => {
  expect(runStatements(CONSTANT_PRODUCTS, onDevice(selector))).toEqual(
    runStatements(CONSTANT_PRODUCTS, onInterpreter()),
  );
});

deviceTest('a load that no thread makes is not made', (device) => {
  const run = loadKernel(
    device,
    `ld.global.u64 %d0, [%data]; setp.ne.u64 %p0, %d0, 0; mov.u32 %r0, 5;
     @%p0 ld.global.u32 %r0, [%d0]; st.global.u32 [%data+8], %r0;`,
  );
  expect(run(32, new Uint32Array(3))).toEqual(Uint32Array.of(0, 0, 5));
});

deviceTest('a loop with barriers may be left from its middle, under a condition read from memory', (device) => {
  const run = loadKernel(
    device,
    `.shared .u32 tile[64]; mov.u32 %r0, tile; mad.lo.u32 %r1, %t, 4, %r0; xor.b32 %r2, %t, 33; mad.lo.u32 %r2, %r2, 4, %r0;
     mad.wide.u32 %d0, %t, 4, %data; mov.u32 %r3, %t; mov.u32 %r4, 0; ld.global.u32 %r5, [%data+256];
     setp.eq.u32 %p0, %r5, 0; @%p0 bra Done;
     Round: bar.sync 0; add.u32 %r4, %r4, 1; setp.lt.u32 %p1, %r4, %r5; st.shared.u32 [%r1], %r3; @!%p1 bra Last;
     bar.sync 0; ld.shared.u32 %r3, [%r2]; add.u32 %r3, %r3, 100; bar.sync 0; bra Round;
     Last: bar.sync 0; ld.shared.u32 %r3, [%r2];
     Done: st.global.u32 [%d0], %r3;`,
  );
  const data = Uint32Array.from({ length: 65 }, () => 3);
  expect([...run(64, data)]).toEqual([...Array.from({ length: 64 }, (_, thread) => (thread ^ 33) + 200), 3]);
});
