import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { driverTest } from '../testing/drivers.js';
import { BINDINGS_FILE, generateBindings } from './bindings.js';

driverTest('the Vulkan tables are what `pnpm generate:vulkan` writes', () => {
  expect(readFileSync(BINDINGS_FILE, 'utf8')).toBe(generateBindings());
});
