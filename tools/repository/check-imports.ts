// Fails the build if a package imports what its layer may not.

import { readdirSync, readFileSync } from 'node:fs';
import { objectionTo, specifiersIn } from './imports.js';

for (const name of readdirSync('packages')) {
  const folder = `packages/${name}/src`;
  for (const entry of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (!entry.endsWith('.ts')) continue;
    const file = `${folder}/${entry.replaceAll('\\', '/')}`;
    for (const specifier of specifiersIn(readFileSync(file, 'utf8'))) {
      const objection = objectionTo(file, specifier);
      if (objection === undefined) continue;
      console.error(`${file}: error: cannot import ${specifier}: ${objection}`);
      process.exitCode = 1;
    }
  }
}
