// `pnpm generate:vulkan` rewrites the runtime's Vulkan tables.
import { writeFileSync } from 'node:fs';
import { BINDINGS_FILE, generateBindings } from './bindings.js';

writeFileSync(BINDINGS_FILE, generateBindings());
