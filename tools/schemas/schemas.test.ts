import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generateSchemas } from './schemas.js';

test('the JSON schemas are current (pnpm generate:schemas)', () => {
  for (const [file, text] of generateSchemas()) expect(readFileSync(file, 'utf8'), file.pathname).toBe(text);
});
