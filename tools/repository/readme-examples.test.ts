// Runs the examples in each package's README against the built packages.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const libraries = readdirSync('packages').filter((name) => name !== 'cli' && name !== 'playground');

test.each(libraries)('the examples of %s run, and print what their comments say', (name) => {
  const readme = readFileSync(`packages/${name}/README.md`, 'utf8');
  const examples = Array.from(readme.matchAll(/^```js\n(.*?)^```/gms), ([, code]) => code);
  expect(examples).not.toHaveLength(0);
  for (const input of examples) {
    const env = { ...process.env, FORCE_COLOR: '0' };
    const run = spawnSync(process.execPath, ['--input-type=module'], { input, cwd: 'tools', encoding: 'utf8', env });
    expect(run.status, run.stderr).toBe(0);
    expect(run.stdout).not.toBe('');
    for (const [, promised] of input.matchAll(/^console\.log\(.*\); \/\/ (.*)$/gm))
      expect(run.stdout).toContain(promised);
  }
});
