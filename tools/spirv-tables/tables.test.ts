import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { driverTest } from '../testing/drivers.js';
import { generateTables } from './tables.js';

driverTest('the SPIR-V tables are current (pnpm generate:spirv)', () => {
  for (const [file, text] of generateTables()) expect(readFileSync(file, 'utf8') === text, file.pathname).toBe(true);
});
