import { expect, test } from 'vitest';
import { objectionTo, specifiersIn } from './imports.js';

test.each([
  ['packages/parser/src/parse.ts', '@ptx2spirv/ast', undefined],
  ['packages/parser/src/parse.ts', '@ptx2spirv/ir', 'parser may import only ast'],
  ['packages/ir/src/types.ts', '@ptx2spirv/ast', 'ir may import no other package'],
  ['packages/compiler/src/compile.ts', 'node:fs', 'compiler must run in a browser'],
  ['packages/runtime/src/api.ts', 'node:fs', undefined],
  ['packages/ir/src/types.ts', '../../ast/src/span.js', 'it leaves the package'],
])('%s importing %s', (file, specifier, objection) => {
  expect(objectionTo(file, specifier)).toBe(objection);
});

test('every kind of import is seen', () => {
  const source = "import { a } from 'one';\nimport 'two';\nexport * from 'three';\nawait import('four');";
  expect(specifiersIn(source)).toEqual(['one', 'two', 'three', 'four']);
});
