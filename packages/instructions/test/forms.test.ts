import type { ModuleHeader } from '@ptx2spirv/ast';
import {
  builtInInstructions,
  FormTable,
  findShortfall,
  type InstructionDeclaration,
  instruction,
  modifierSlots,
} from '@ptx2spirv/instructions';
import type { Value } from '@ptx2spirv/ir';
import fc from 'fast-check';
import { describe, expect, expectTypeOf, test } from 'vitest';

const formsOf = (declaration: InstructionDeclaration, mnemonic: string) =>
  new FormTable([declaration]).match(mnemonic).forms;

function header(version: number, target: string): ModuleHeader {
  const suffix = target.replace(/\d+/, '') as '' | 'a' | 'f';
  const options = { independentTextures: false, debug: false, mapF64ToF32: false };
  return { version, addressSize: 64, target: { architecture: Number.parseInt(target), suffix, ...options } };
}

describe('patterns', () => {
  const mix = instruction('mix{.rnd}{.sat}{.L2::keep}{.ss}{.vec}.dtype.atype d<vec>:dtype{|q}, [a], b:atype{, #n}', {
    rnd: ['rn', 'rz'],
    ss: ['global', 'shared::cta'],
    vec: ['v2', 'v4'],
    dtype: ['f32', 's32'],
    atype: ['s32', 'u8'],
    lower: (_builder, operands, modifiers) => {
      expectTypeOf(operands.b).toEqualTypeOf<Value>();
      expectTypeOf(operands.n).toEqualTypeOf<number | undefined>();
      expectTypeOf(modifiers.rnd).toEqualTypeOf<'rn' | 'rz' | undefined>();
      expectTypeOf(modifiers.sat).toEqualTypeOf<boolean>();
    },
  });

  test('give the chosen modifiers by name', () => {
    const [{ modifiers }] = formsOf(mix, 'mix.rz.L2::keep.f32.u8');
    expect(modifiers).toEqual({ rnd: 'rz', sat: false, 'L2::keep': true, dtype: 'f32', atype: 'u8' });
  });

  test('give a form for each choice of optional operands, with types, lengths and spaces settled', () => {
    const forms = formsOf(mix, 'mix.shared::cta.v4.f32.u8');
    const names = forms.map((form) => form.operands.flatMap((shape) => [shape, ...shape.parts].map((s) => s.name)));
    expect(names.map(String)).toEqual(['d,a,b', 'd,q,a,b', 'd,a,b,n', 'd,q,a,b,n']);
    expect(forms[2].operands).toMatchObject([
      { kind: 'list', isResult: true, type: 'f32', length: 4 },
      { kind: 'address', space: 'shared' },
      { kind: 'value', isResult: false, type: 'u8' },
      { kind: 'immediate' },
    ]);
  });

  test('take modifiers in any order, but types only in theirs', () => {
    const words = ['rn', 'sat', 'global', 'v2', 'f32', 's32'];
    const [{ modifiers }] = formsOf(mix, `mix.${words.join('.')}`);
    fc.assert(
      fc.property(fc.shuffledSubarray(words, { minLength: words.length }), (order) => {
        const inOrder = order.indexOf('f32') < order.indexOf('s32');
        expect(formsOf(mix, `mix.${order.join('.')}`)[0]?.modifiers).toEqual(inOrder ? modifiers : undefined);
      }),
    );
  });

  test('keep the words of a name in place', () => {
    const copy = instruction('cp.slow.bulk', { name: 'cp.slow.bulk' });
    expect(new FormTable([copy]).match('cp.bulk.slow').problem?.message).toBe(
      'the words of `cp.slow.bulk` must come first, in that order',
    );
  });

  test.each([
    [instruction('odd.b32 d, (a', {}), 'cannot read the operand `(a`'],
    [instruction('odd.b32 d, a', { sinse: '7.0' }), '`sinse` is neither a rule nor a list that the pattern uses'],
    [instruction('odd.b32 d, a<>', {}), 'the list `a` has no length'],
    [instruction('odd.b32 d, a:b33', {}), 'the operand `a` has no type'],
    [instruction('odd.b32 d, a', { since: 'ptx7' }), '`ptx7` is neither a PTX version nor a target'],
  ])('that are written wrongly say how: %#', (declaration, message) => {
    expect(() => formsOf(declaration, 'odd.b32')).toThrow(message);
  });

  test('with no meaning are valid but unsupported', () => {
    expect(formsOf(instruction('idle', {}), 'idle')[0].unsupported).toBe('it has no translation');
  });
});

test.each([
  ['7.0 sm_80', 70, '86', undefined],
  ['7.0 sm_80', 65, '80', '`new` needs PTX 7.0 or later'],
  ['7.0 sm_80', 70, '75', '`new` needs sm_80 or later'],
  ['sm_90a', 90, '90a', undefined],
  ['sm_90a', 90, '90', '`new` needs sm_90a'],
  ['sm_90a', 90, '100a', '`new` needs sm_90a'],
  ['sm_100f', 90, '103a', undefined],
  ['sm_100f', 90, '103', '`new` needs sm_100f'],
  ['sm_100f', 90, '101f', '`new` needs sm_100f'],
  ['sm_101a', 90, '110a', undefined],
  ['8.6 sm_100a | 8.8 sm_100f', 86, '100a', undefined],
  ['8.6 sm_100a | 8.8 sm_100f', 87, '103a', '`new` needs PTX 8.8 or later'],
])('since %s, in version %i for sm_%s', (since, version, target, message) => {
  const [form] = formsOf(instruction('new', { since }), 'new');
  expect(findShortfall('new', form, header(version, target))?.message).toBe(message);
});

test('any words from a built-in pattern give forms or a reason, and never a fault in the declaration', () => {
  const table = new FormTable(builtInInstructions);
  const mnemonics = fc.constantFrom(...builtInInstructions).chain((declaration) => {
    const words = modifierSlots(declaration).map(({ words, optional }) =>
      fc.constantFrom(...words.map((word) => `.${word}`), ...(optional ? words.map(() => '') : [])),
    );
    return fc.tuple(...words).map((chosen) => declaration.opcode + chosen.join(''));
  });
  fc.assert(
    fc.property(mnemonics, (mnemonic) => {
      const { forms, problem } = table.match(mnemonic);
      expect(forms.length > 0 || problem !== undefined).toBe(true);
    }),
    { numRuns: 2000 },
  );
});
