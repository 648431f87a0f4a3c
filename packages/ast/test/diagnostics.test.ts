import {
  collateDiagnostics,
  diagnosticsToJson,
  didYouMean,
  invalid,
  lineIndex,
  renderDiagnostics,
  unsupported,
} from '@ptx2spirv/ast';
import { parse } from '@ptx2spirv/parser';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const spanOf = (source: string, text: string) => ({
  start: source.indexOf(text),
  end: source.indexOf(text) + text.length,
});
const render = (source: string, text: string, message = 'wrong') =>
  renderDiagnostics([invalid('some-code', spanOf(source, text), message)], { path: 'k.ptx', source });

describe('rendering', () => {
  const source = '.file 1 "k.cu"\r\n.entry k {\r\n\t.loc 1 20 3\r\n\tmov.u32 %r9, 0;\r\n}';
  const found = invalid(
    'undeclared-name',
    spanOf(source, '%r9'),
    '`%r9` is not declared',
    '`%r<9>` declares %r0 to %r8',
  );
  const diagnostics = collateDiagnostics([found], parse(source).module);

  test('shows the place, the line, a caret, the origin, help and the code', () => {
    expect(renderDiagnostics(diagnostics, { path: 'k.ptx', source }).split('\n')).toEqual([
      'k.ptx:4:10: error: `%r9` is not declared',
      ' 4 |     mov.u32 %r9, 0;',
      '   |             ^^^',
      '   = from: k.cu:20:3',
      '   = help: `%r<9>` declares %r0 to %r8',
      '   = code: undeclared-name',
      '',
      '',
    ]);
  });

  test('colour adds nothing but colour', () => {
    const [plain, coloured] = [false, true].map((colour) =>
      renderDiagnostics(diagnostics, { path: 'k.ptx', source, colour }),
    );
    expect(coloured).toContain('\x1b[1;31merror:');
    expect(coloured.replaceAll('\x1b', '').replace(/\[[\d;]+m/g, '')).toBe(plain);
  });

  test('the JSON form has the same facts', () => {
    const position = { file: 'k.ptx', line: 4, column: 10, endLine: 4, endColumn: 13 };
    expect(diagnosticsToJson(diagnostics, { path: 'k.ptx', source })).toEqual([
      { ...found, ...position, origin: { path: 'k.cu', line: 20, column: 3 } },
    ]);
  });

  test('control characters are escaped, and the caret allows for it', () => {
    const [head, line, caret] = render('/* \x1b[2J\u202e */ bad', 'bad', 'found `\x07`').split('\n');
    expect(head).toContain('found `\\x07`');
    expect(line).toBe(' 1 | /* \\x1b[2J\\u{202e} */ bad');
    expect(caret.indexOf('^')).toBe(line.indexOf('bad'));
  });

  test('long lines and long names are clipped', () => {
    const text = render(`${'a'.repeat(50_000)} bad ${'b'.repeat(50_000)}`, 'bad', `\`${'n'.repeat(50_000)}\` is wrong`);
    const [head, line, caret] = text.split('\n');
    expect(text.length).toBeLessThan(600);
    expect(head).toMatch(/^k\.ptx:1:50002: error: `n+\.\.\.n+` is wrong$/);
    expect(caret.indexOf('^')).toBe(line.indexOf('bad'));
  });

  test('no input reaches the terminal as a control character', () => {
    const hostile = fc.string({
      unit: fc.oneof(fc.constantFrom('\n', '\r', '\t', '\x1b', '\x9b'), fc.string({ unit: 'binary', maxLength: 1 })),
    });
    fc.assert(
      fc.property(hostile, fc.nat(), (text, at) => {
        const start = at % (text.length + 1);
        const diagnostic = {
          ...invalid(text, { start, end: text.length }, text, text),
          origin: { path: text, line: 1, column: 0 },
        };
        const rows = renderDiagnostics([diagnostic], { path: text, source: text }).split('\n');
        expect(rows).toHaveLength(text === '' ? 6 : 8);
        expect(rows.join('')).not.toMatch(/\p{Cc}/u);
      }),
    );
  });
});

describe('collating', () => {
  const at = (start: number) => ({ start, end: start + 1 });
  const { module } = parse('');

  test('sorts, and drops repeats', () => {
    const [late, early] = [invalid('a', at(9), 'late'), invalid('b', at(2), 'early')];
    expect(collateDiagnostics([late, early, late], module)).toEqual([early, late]);
  });

  test('caps errors, but not the list of what is unsupported', () => {
    const many = (make: typeof invalid) =>
      collateDiagnostics(
        Array.from({ length: 150 }, (_, start) => make('a', at(start), 'm')),
        module,
      );
    expect(many(invalid).map(({ severity }) => severity)).toEqual([...Array(100).fill('error'), 'note']);
    expect(many(unsupported)).toHaveLength(150);
  });

  test('a `.loc` reaches out of its block, but not out of its function', () => {
    const source =
      '.entry f { first; { .loc 1 5 0 } second; .loc 1 0 0 third; .loc 1 6 0 } .entry g { fourth; } .file 1 "k.py"';
    const found = ['first', 'second', 'third', 'fourth'].map((text) => invalid('a', spanOf(source, text), text));
    expect(collateDiagnostics(found, parse(source).module).map(({ origin }) => origin?.line)).toEqual([
      undefined,
      5,
      undefined,
      undefined,
    ]);
  });
});

test('suggestions are near misses only', () => {
  expect(didYouMean('rm', ['sat', 'rn'], '.')).toBe('did you mean `.rn`?');
  expect(didYouMean('MOV', ['mod', 'mov'])).toBe('did you mean `mov`?');
  expect(didYouMean('lgobal', ['local', 'global'])).toBe('did you mean `global`?');
  expect(didYouMean('banana', ['local', 'global'])).toBeUndefined();
});

test('the line index agrees with splitting the text', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('\n', '\r\n', 'a'), maxLength: 3000, size: 'max' }),
      fc.nat(),
      (source, at) => {
        const offset = at % (source.length + 1);
        const before = source.slice(0, offset).split('\n');
        const lines = lineIndex(source);
        expect([lines.lineOf(offset), lines.columnOf(offset)]).toEqual([
          before.length,
          before[before.length - 1].length + 1,
        ]);
        expect(lines.textOf(before.length)).toBe(source.split(/\r?\n/)[before.length - 1]);
      },
    ),
  );
});

test('CR ends a line only in a file that has no LF', () => {
  expect(lineIndex('one\rtwo\rthree').textOf(2)).toBe('two');
  expect(lineIndex('one\rtwo\nthree').textOf(2)).toBe('three');
});
