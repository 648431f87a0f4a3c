// Writes the spirv package's tables. Usage: pnpm generate:spirv FOLDER, the `unified1` folder of SPIRV-Headers.

import { writeFileSync } from 'node:fs';
import { generateTables } from './tables.js';

for (const [name, text] of Object.entries(generateTables(process.argv[2]))) {
  writeFileSync(new URL(`../../packages/spirv/src/grammar/${name}`, import.meta.url), text);
}
