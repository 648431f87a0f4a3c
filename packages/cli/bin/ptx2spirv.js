#!/usr/bin/env node
import { createRequire } from 'node:module';

const { main } = createRequire(import.meta.url)('../dist/ptx2spirv.cjs');
process.exitCode = await main(process.argv.slice(2));
