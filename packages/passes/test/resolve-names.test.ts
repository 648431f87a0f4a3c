import type { ResolvedInstruction, ResolvedModule } from '@ptx2spirv/ast';
import { specialRegisters } from '@ptx2spirv/instructions';
import { parse } from '@ptx2spirv/parser';
import { resolveNames } from '@ptx2spirv/passes';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { kernelWith, moduleWith } from '../../../tools/testing/language-cases.js';
import { anyMutation, anySyntax } from '../../../tools/testing/ptx-text.js';

const resolve = (source: string) => resolveNames(parse(source).module, { specialRegisters });
const findings = (items: string) =>
  resolve(moduleWith(items)).diagnostics.map(({ message, help }) => (help ? `${message} (${help})` : message));

function resolveValid(items: string, version?: string, target?: string): ResolvedModule {
  const source = moduleWith(items, version, target);
  const { module, diagnostics } = resolve(source);
  expect([...parse(source).diagnostics, ...diagnostics].filter(({ severity }) => severity === 'error')).toEqual([]);
  return module;
}

const instructionsOf = ({ functions }: ResolvedModule) =>
  functions
    .flatMap(({ body }) => body?.statements ?? [])
    .filter((statement): statement is ResolvedInstruction => statement.kind === 'instruction');
const operandsOf = (statements: string, before = '') =>
  instructionsOf(resolveValid(before + kernelWith(statements))).flatMap(({ operands }) => operands);

// The values are those in the cubins that ptxas 13.0 makes.
describe('constants', () => {
  test.each([
    ['-7 / 2', -3],
    ['-7 % 4', 1],
    ['(-7 % 4) - 5 < 0', 0],
    ['1 << 65', 2],
    ['-8 >> 65', -4],
    ['(.u64)-16 >> 60', 15],
    ['~0 < 0', 0],
    ['(-1 & -1) < 0', 1],
    ['(1 ? -1 : 1U) < 0', 1],
    ['-1 < 1U', 0],
    ['-1 / 2U', 2n ** 63n - 1n],
    ['-9223372036854775808 / 2', 2n ** 62n],
    ['0d7ff8000000000000 != 0d7ff8000000000000', 1],
    ['1 || 0 && 0', 1],
    ['2 + 3 * WARP_SZ', 98],
    ['-0', 0],
  ])('%s', (text, value) => expect(operandsOf(`op ${text};`)).toMatchObject([{ kind: 'integer', value }]));

  test('signed arithmetic wraps at 64 bits', () => {
    const value = fc.bigInt({ min: -(2n ** 63n) + 1n, max: 2n ** 63n - 1n });
    fc.assert(
      fc.property(value, value, value, (a, b, c) => {
        const [operand] = operandsOf(`op ${a} - ${b} * ${c};`);
        expect(operand.kind === 'integer' && BigInt(operand.value)).toBe(BigInt.asIntN(64, a - b * c));
      }),
    );
  });
});

describe('initialisers', () => {
  test.each([
    ['.s16 a[] = {-2, 0x12345}', 'feff4523', 4],
    ['.u8 a[1000000000] = {1}', '01', 1_000_000_000],
    ['.u8 a[3][2] = {{1}, {3, 4}, {5}}', '01030405', 6],
    ['.v2 .f32 a = {0.1, 0f7F800001}', 'cdcccc3d0100807f', 8],
    ['.f64 a[] = {-1.0 / 4.0, 0f3F800000}', '000000000000d0bf0000803f00000000', 16],
    ['.b32 a[] = {1.5, 2}', '0000c03f02000000', 8],
    ['.b16 a = 0.1', '9a99', 2],
    ['.s64 a = -4294967297', 'fffffffffeffffff', 8],
    ['.b128 a = -1', 'ffffffffffffffff0000000000000000', 16],
    ['.u8 a[] = {0xff00(0x123456), 0xff00000000000000(-1)}', '34ff', 2],
  ])('%s', (declaration, bytes, size) => {
    const [variable] = resolveValid(`.global ${declaration};`).variables;
    expect([Buffer.from(variable.initialValue?.bytes ?? []).toString('hex'), variable.size]).toEqual([bytes, size]);
  });

  test('where ptxas departs from the manual, there is a warning', () => {
    const { diagnostics } = resolve(
      moduleWith('.global .u8 a[2][2] = {{1}, {2}}, b[2][2] = {{1, 2}, {3}}; .global .f64 c = 0f3F800000;'),
    );
    expect(diagnostics.map(({ code, severity }) => `${severity} ${code}`)).toEqual([
      'warning short-initializer',
      'warning unconverted-float',
    ]);
  });

  test('addresses become relocations', () => {
    const { variables, functions } = resolveValid(
      '.const .u32 c; .func f { ret; } .global .u64 a[] = {7, generic(c)+-4, f, 0xFF00(c+1)};',
    );
    expect(variables[1].initialValue?.relocations).toEqual([
      { offset: 8, size: 8, shift: 0, target: variables[0], addend: -4, generic: true },
      { offset: 16, size: 8, shift: 0, target: functions[0], addend: 0, generic: false },
      { offset: 24, size: 1, shift: 8, target: variables[0], addend: 1, generic: false },
    ]);
    expect(functions[0].addressTaken).toBe(true);
  });

  test('before PTX 3.1, the name of a global variable is its generic address', () => {
    expect(
      resolveValid('.global .u32 a; .global .u64 b = a;', '3.0', 'sm_20').variables[1].initialValue?.relocations,
    ).toMatchObject([{ generic: true }]);
  });
});

describe('scopes', () => {
  test('only the registers of a range that are used exist', () => {
    const { functions } = resolveValid('.entry k { .reg .b32 %x<2000000000>; op %x1999999999, %x7, %x007; }');
    expect(functions[0].body?.registers.map(({ id, name }) => `${id} ${name}`)).toEqual(['0 %x1999999999', '1 %x7']);
  });

  test('an inner declaration hides an outer one from where it stands', () => {
    expect(operandsOf('{ op %r1; .reg .f64 %r<2>; op %r1, %r2; }')).toMatchObject([
      { type: 'b32' },
      { type: 'f64' },
      { type: 'b32' },
    ]);
  });

  test('a branch goes to the label in the nearest block, even one that is yet to come', () => {
    expect(operandsOf('L: { bra L; L: } { bra L; } bra M; M:')).toMatchObject([{ id: 2 }, { id: 0 }, { id: 1 }]);
  });

  test('an index counts scalars', () => {
    expect(operandsOf('op a[%r1+3];', '.global .v4 .u16 a[8][2];')).toMatchObject([
      { kind: 'element', stride: 2, offset: 6, index: { name: '%r1' } },
    ]);
  });

  test('an alias is its target, even before the directive', () => {
    const module = resolveValid('.func g; .entry k { call g; } .func f { } .alias g, f;');
    expect(module.functions.map(({ name }) => name)).toEqual(['k', 'f']);
    expect(instructionsOf(module)[0].operands[0]).toBe(module.functions[1]);
    expect(module.functions[1].addressTaken).toBe(false);
  });

  test("early PTX has a kernel's parameters in its body, and registers outside it", () => {
    const [kernel] = resolveValid('.reg .u32 a, b; .entry k { .param .u32 n; op b, n; }', '1.3', 'sm_10').functions;
    expect(kernel).toMatchObject({
      parameters: [{ name: 'n', role: 'kernelParameter' }],
      body: { registers: [{ id: 0, name: 'b' }] },
    });
  });

  test("a kernel's directives and each instruction's `.loc` are kept", () => {
    const module = resolveValid('.file 2 "a.cu" .entry k .reqntid 8, 4 .maxnreg 32 { first; .loc 2 5 1 second; }');
    expect(module.functions[0].directives).toEqual({ reqntid: [8, 4, 1], maxnreg: 32 });
    expect(instructionsOf(module).map(({ loc }) => loc?.line)).toEqual([undefined, 5]);
    expect(module.files.get(2)).toBe('a.cu');
  });
});

// biome-ignore format: a case a line
test.each([
  [kernelWith('op %r4; op %r4;'), '`%r4` is not declared (`%r<4>` declares %r0 to %r3)'],
  [kernelWith('op %rr1;'), '`%rr1` is not declared (did you mean `%r1`?)'],
  [kernelWith('op %blockIdx.x;'), '`%blockIdx` is not declared (PTX calls it `%ctaid`)'],
  [`${kernelWith('call f;')} .func f { }`, '`f` is not declared (it is declared further down; only a label can be used before its declaration)'],
  [kernelWith('.reg .b32 %r2;'), '`%r2` is already declared in this scope (`%r<4>` declares %r0 to %r3)'],
  [kernelWith('.local .align 3 .u32 a; op a;'), 'an alignment must be a power of two that fits in 32 bits, not 3'],
  ['.func f(.reg .u32 a); .func f(.reg .u64 a) { }', 'this does not match the earlier declaration of `f` (`.reg .u32` has become `.reg .u64`)'],
  ['.global .u8 a[99999999999];', '`a` is larger than the limit of 17179869184 bytes for a `.global` variable'],
])('%j has one finding', (items, expected) => expect(findings(items)).toEqual([expected]));

test.each([
  kernelWith('.reg .i32 %x<4>; op %x1;'),
  kernelWith('bra $done;\n$done\nret;'),
  '.global .u32 a[2] = {1, 2,}; .entry k { op a; }',
  '.func f; .func f(.param u32 a) { op a; } .entry k { call f; }',
])('nothing follows from the syntax error in %j', (items) => {
  expect(parse(moduleWith(items)).diagnostics).toHaveLength(1);
  expect(findings(items)).toEqual([]);
});

test('any tree resolves, and registers and labels are listed by id', () => {
  fc.assert(
    fc.property(fc.oneof(anySyntax(), anySyntax().chain(anyMutation)), (source) => {
      for (const { body } of resolve(source).module.functions) {
        for (const list of [body?.registers ?? [], body?.labels ?? []])
          expect(list.map(({ id }) => id)).toEqual([...list.keys()]);
      }
    }),
    { numRuns: 400 },
  );
});

test('no number of warnings hides a refusal', () => {
  const warned = Array.from({ length: 250 }, (_, index) => `.global .u8 a${index}[2][2] = {{1}, {2}};`).join('');
  expect(findings(warned + kernelWith('.reg .v2 .b32 pair; op pair.z;')).at(-1)).toContain('has no defined value');
});
