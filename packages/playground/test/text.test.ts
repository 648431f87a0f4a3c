import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFragment, writeFragment } from '../src/page/link.js';
import { readArgument, readLaunch } from '../src/worker/launch-text.js';

test('a link gives back any source, target and launch', () => {
  const anyShared = fc.record({
    source: fc.string({ unit: 'grapheme', minLength: 1 }),
    target: fc.constantFrom('opencl' as const, 'vulkan' as const),
    launch: fc.string({ unit: 'grapheme' }),
  });
  fc.assert(
    fc.property(anyShared, (shared) => {
      const { hash } = new URL(writeFragment(shared), 'file:///playground/');
      expect(readFragment(hash)).toEqual(shared);
    }),
  );
});

test('a launch gives back its sizes, and a buffer repeats its values', () => {
  const anySizes = fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 1, maxLength: 3 });
  const anyValues = fc.array(fc.integer(), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(anySizes, anySizes, anyValues, (grid, block, values) => {
      const launch = readLaunch(`k<<<${grid.join('x')}, ${block.join('x')}>>>(s32[9] = ${values.join(' ')})`);
      expect(launch).toMatchObject({ kernel: 'k', grid, block, sharedBytes: 0 });
      const { elements } = readArgument(launch.args[0], { name: 'data', type: 'i64', bytes: 8, alignment: 8 });
      expect(elements).toEqual(Int32Array.from({ length: 9 }, (_, index) => values[index % values.length]));
    }),
  );
});
