// Rewrites the parser's table from its grammar. The parser's build runs this, so a conflict fails the build.

import { readFileSync, writeFileSync } from 'node:fs';
import { buildTable } from './build-table.js';

const folder: URL = new URL('../../packages/parser/src/grammar/', import.meta.url);

writeFileSync(new URL('ptx.generated.ts', folder), buildTable(readFileSync(new URL('ptx.y', folder), 'utf8')));
