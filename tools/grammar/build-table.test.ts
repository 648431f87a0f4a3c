import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { buildTable } from './build-table.js';

const read = (name: string) =>
  readFileSync(new URL(`../../packages/parser/src/grammar/${name}`, import.meta.url), 'utf8');

test('the committed table is the one that the grammar gives', () => {
  expect(buildTable(read('ptx.y')) === read('ptx.generated.ts'), 'run `pnpm build`').toBe(true);
});

test('a conflict is an error that names the rule', () => {
  const ambiguous = "%type <number> sum\n%%\nsum : INTEGER | sum '+' sum { 0 } ;";
  expect(() => buildTable(ambiguous)).toThrow(/conflict at '\+'.*sum : sum '\+' sum/);
  expect(buildTable(`%left '+'\n${ambiguous}`)).toContain('ACTIONS');
});

test('a misspelt symbol is an error', () => {
  expect(() => buildTable('%%\nitems : itme ;\nitem : NAME ;')).toThrow('itme is neither a token nor a rule');
  expect(() => buildTable("%%\nitem : '.verison' ;")).toThrow("'.verison' is neither a token nor a rule");
});

test('a rule needs an action and types', () => {
  expect(() => buildTable('%%\npair : NAME NAME ;')).toThrow('needs an action');
  expect(() => buildTable('%%\npair : NAME NAME { $1 } ;')).toThrow('NAME needs a %type');
});
