// Writes the JSON schemas of the stored formats.

import { writeFileSync } from 'node:fs';
import { generateSchemas } from './schemas.js';

for (const [file, text] of generateSchemas()) writeFileSync(file, text);
