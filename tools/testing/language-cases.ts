// Small modules with the verdict of ptxas on each. The file's first lines give its format.

import { readFileSync } from 'node:fs';

export interface LanguageCase {
  /** The line as written, which names the case. */
  readonly line: string;
  readonly source: string;
  readonly ptxasAccepts: boolean;
  readonly weAccept: boolean;
}

const CASE: RegExp = /^(valid|invalid)(\*?) +(file|module|body)(?: (\S+) (\S+))?: (.*)$/;
const REGISTERS: string =
  '.reg .b32 %r<4>; .reg .b64 %rd<4>; .reg .f32 %f<4>; .reg .f64 %fd<4>; .reg .pred %p<4>; .reg .v4 .b32 v;';

/** A module that holds `items`, which start on line 4. */
export function moduleWith(items: string, version: string = '9.0', target: string = 'sm_90'): string {
  return `.version ${version}\n.target ${target}\n${Number(version) >= 2.3 ? '.address_size 64' : ''}\n${items}\n`;
}

/** A kernel `k` of a few registers of each type, with `statements` starting on its second line. */
export function kernelWith(statements: string): string {
  return `.entry k() { ${REGISTERS}\n${statements}\n}`;
}

export function readLanguageCases(): LanguageCase[] {
  const file = new URL('../../packages/compiler/test/fixtures/language-cases.txt', import.meta.url);
  const lines = readFileSync(file, 'utf8').split('\n');
  return lines
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => {
      const match = CASE.exec(line);
      if (match === null) throw new Error(`not a case: ${line}`);
      const [, verdict, differs, frame, version, target, written] = match;
      const text = written.replaceAll('<newline>', '\n');
      const [statements, before = ''] = text.split('<kernel>').reverse();
      const items = frame === 'body' ? `${before}\n${kernelWith(statements)}` : text;
      const ptxasAccepts = verdict === 'valid';
      const source = frame === 'file' ? `${text}\n` : moduleWith(items, version, target);
      return { line, source, ptxasAccepts, weAccept: ptxasAccepts === (differs === '') };
    });
}
