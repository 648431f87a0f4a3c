import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../tools/testing/scratch.js';
import { binaryCache } from '../src/drivers/binary-cache.js';

const bytes = Buffer.from('a compiled binary');

test('an entry is found only under its whole key', () => {
  const cache = binaryCache(scratchFolder());
  cache('ab', 'c', Uint32Array.of(1)).write(() => bytes);
  expect(cache('ab', 'c', Uint32Array.of(1)).read()).toEqual(bytes);
  expect(cache('a', 'bc', Uint32Array.of(1)).read()).toBeUndefined();
  expect(cache('ab', 'c', Uint32Array.of(2)).read()).toBeUndefined();
});

test('a damaged or cut entry is a miss, and can be written again', () => {
  const folder = scratchFolder();
  const entry = binaryCache(folder)('key');
  fc.assert(
    fc.property(fc.nat(), fc.boolean(), (seed, cut) => {
      entry.write(() => bytes);
      expect(entry.read()).toEqual(bytes);
      const path = join(folder, readdirSync(folder)[0]);
      const stored = readFileSync(path);
      const place = seed % stored.length;
      stored[place] ^= 1;
      writeFileSync(path, cut ? stored.subarray(0, place) : stored);
      expect(entry.read()).toBeUndefined();
    }),
    { numRuns: 30 },
  );
});

test('a folder that cannot be written is no error', () => {
  const entry = binaryCache(join(scratchFolder({ file: '' }), 'file', 'cache'))('key');
  entry.write(() => bytes);
  expect(entry.read()).toBeUndefined();
});

test('the oldest entries go when the cache is full, and other files stay', () => {
  const folder = scratchFolder({ 'notes.txt': 'x'.repeat(500) });
  const cache = binaryCache(folder, 120);
  cache('old').write(() => bytes);
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 1, 1);
  for (const key of ['newer', 'newest']) cache(key).write(() => bytes);
  expect(['old', 'newer', 'newest'].map((key) => cache(key).read() !== undefined)).toEqual([false, true, true]);
  expect(readdirSync(folder)).toContain('notes.txt');
});
