// Writes the spirv package's tables, from the Khronos grammar that is installed with the drivers.

import { writeFileSync } from 'node:fs';
import { generateTables } from './tables.js';

for (const [file, text] of generateTables()) writeFileSync(file, text);
