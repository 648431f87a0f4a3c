// Warp instructions against the manual's own definitions.

import fc from 'fast-check';
import { expect } from 'vitest';
import { deviceTests, loadKernel } from '../../../tools/testing/devices.js';

const testOnDevices = deviceTests();

const forEachLane = <Item>(item: fc.Arbitrary<Item>) => fc.array(item, { minLength: 32, maxLength: 32 });

function shuffleSource(mode: string, lane: number, b: number, c: number) {
  const [step, segment] = [b & 31, (c >> 8) & 31];
  const bound = (lane & segment) | (c & 31 & ~segment);
  const source =
    { up: lane - step, down: lane + step, bfly: lane ^ step }[mode] ?? (lane & segment) | (step & ~segment);
  return (mode === 'up' ? source >= bound : source <= bound) ? [source, 1] : [lane, 0];
}

for (const mode of ['up', 'down', 'bfly', 'idx']) {
  testOnDevices(
    `shfl.${mode} picks the manual's lane for any operands`,
    (device) => {
      const run = loadKernel(
        device,
        `mad.wide.u32 %d0, %t, 8, %data;
        ld.global.v2.u32 {%r0, %r1}, [%d0];
        shfl.sync.${mode}.b32 %r2|%p0, %t, %r0, %r1, -1;
        selp.u32 %r3, 1, 0, %p0;
        st.global.v2.u32 [%d0], {%r2, %r3};`,
      );
      const packed = fc.oneof(
        fc.integer(),
        fc.integer().map((c) => c | 31),
      );
      fc.assert(
        fc.property(forEachLane(fc.tuple(fc.integer(), packed)), (operands) => {
          const expected = operands.flatMap(([b, c], lane) => shuffleSource(mode, lane, b, c));
          expect([...run(32, Int32Array.from(operands.flat()))]).toEqual(expected);
        }),
        { numRuns: 30 },
      );
    },
    ['interpreter'],
  );
}

testOnDevices(
  'redux.f32 orders zeros, and passes over NaNs unless told not to',
  (device) => {
    const forms = ['min', 'max', 'min.NaN', 'max.abs'];
    const run = loadKernel(
      device,
      `mad.wide.u32 %d0, %t, 4, %data;
      ld.global.f32 %f4, [%d0];
      ${forms.map((form, index) => `redux.sync.${form}.f32 %f${index}, %f4, -1;`).join('\n')}
      st.global.v4.f32 [%data], {%f0, %f1, %f2, %f3};`,
      { target: 'sm_100a' },
    );
    const few = fc.subarray([0, -0, NaN, -Infinity, 1.5, -2, 2 ** -149], { minLength: 1 });
    fc.assert(
      fc.property(few, (values) => {
        const lanes = Float32Array.from({ length: 32 }, (_, lane) => values[lane % values.length]);
        const numbers = values.filter((value) => !Number.isNaN(value));
        const kept = numbers.length > 0 ? numbers : [NaN];
        const results = new Float32Array(run(32, new Uint32Array(lanes.buffer)).buffer, 0, 4);
        expect([...results]).toEqual([
          Math.min(...kept),
          Math.max(...kept),
          Math.min(...values),
          Math.max(...kept.map(Math.abs)),
        ]);
      }),
    );
  },
  ['interpreter'],
);
