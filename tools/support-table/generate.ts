// Writes the table in docs/support.md from the declarations. Usage: pnpm generate:support [--check]

import { readFileSync, writeFileSync } from 'node:fs';
import { builtInInstructions } from '@ptx2spirv/instructions';
import { supportTable } from './table.js';

const PAGE: URL = new URL('../../docs/support.md', import.meta.url);
const MARK: string = '<!-- The rest is written by `pnpm generate:support`. -->\n';

const current: string = readFileSync(PAGE, 'utf8');
const wanted: string = `${current.split(MARK)[0]}${MARK}\n${supportTable(builtInInstructions)}`;

if (!process.argv.includes('--check')) writeFileSync(PAGE, wanted);
else if (current !== wanted) {
  console.error('docs/support.md does not match the declarations: run `pnpm generate:support`.');
  process.exitCode = 1;
}
