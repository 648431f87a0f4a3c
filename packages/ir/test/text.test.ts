import { readFileSync } from 'node:fs';
import { Builder, createFunction, createModule, printModule, readModule, verifyModule } from '@ptx2spirv/ir';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const everything = readFileSync(new URL('fixtures/everything.ir', import.meta.url), 'utf8');

test('a module with every kind of part reads back as it was printed', () => {
  const module = readModule(everything);
  verifyModule(module);
  expect(printModule(module)).toBe(everything);
  expect(module.variables.get('table')?.relocations[0].target).toBe(module.functions.get('pair'));
});

test('constants and names survive printing and reading', () => {
  const types = fc.constantFrom('bool', 'i8', 'i16', 'i32', 'i64', 'f16', 'f32', 'f64');
  const patterns = fc.tuple(fc.bigInt(0n, 2n ** 64n - 1n), fc.bigInt(0n, 63n)).map(([bits, shift]) => bits << shift);
  fc.assert(
    fc.property(types, patterns, fc.string({ unit: 'binary' }), (type, pattern, name) => {
      const module = createModule();
      const builder = new Builder(module, createFunction(module, name, [], [type]));
      const constant = builder.bits(type, pattern);
      builder.end('return', [constant]);
      const read = readModule(printModule(module)).functions.get(name);
      expect(read?.blocks[0].end.operands[0]).toMatchObject({ type, data: constant.data });
    }),
    { numRuns: 500 },
  );
});

test.each([
  ['function @f() -> () {\nb0:\n  jump b1\n}', 'line 3 of the IR: there is no block named b1'],
  ['function @f() -> () {\nb0:\n  %a: i32 = plus\n}', 'line 3 of the IR: there is no operation named plus'],
  ['function @f() -> (i33) {\n}', 'line 1 of the IR: expected a type, not `i33`'],
  ['function @f() -> () {\nb0:\n  return i32 1.5\n}', 'line 3 of the IR: 1.5 is not a value of type i32'],
  ['\nkernel @k {', 'line 2 of the IR: the function is never closed'],
  ['variable @v space=global bytes=4', 'line 1 of the IR: `alignment` is missing'],
])('a mistake is named with its line: %j', (text, message) => {
  expect(() => readModule(text)).toThrow(message);
});
