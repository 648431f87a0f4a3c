// `pnpm check:packages` packs what would be published, and checks each tarball's files, manifest and types.
import { deepStrictEqual, ok } from 'node:assert';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { inTemporaryFolder, type Package, pack, publishedPackages, ROOT, run } from './packages.js';

const TOOLS: string = join(ROOT, 'tools/node_modules/.bin');
const REQUIRED: readonly string[] = ['package.json', 'README.md', 'LICENSE'];

/** `tsc` leaves behind what it made from a source that has since gone. */
function isNeeded({ folder, library }: Package, file: string): boolean {
  if (REQUIRED.includes(file) || /^(?:CHANGELOG\.md|[\w-]+\.schema\.json)$/.test(file)) return true;
  if (!library) return /^(?:bin|dist)\//.test(file);
  const built = /^dist\/(.*)\.(?:js|js\.map|d\.ts)$/.exec(file);
  return built !== null && existsSync(join(folder, 'src', `${built[1]}.ts`));
}

function checkTarball(published: Package, folder: string): void {
  const { name, tarball, library } = published;
  const files = run(folder, ['tar', '-tzf', tarball])
    .trim()
    .replaceAll(/^package\//gm, '')
    .split('\n');
  for (const file of REQUIRED) ok(files.includes(file), `${name} has no ${file}`);
  const needless = files.filter((file) => !isNeeded(published, file));
  deepStrictEqual(needless, [], `${name} holds ${needless.join(', ')}; \`pnpm clean\` removes stale output`);
  const unmapped = files.filter((file) => /^dist\/.*\.js$/.test(file) && !files.includes(`${file}.map`));
  deepStrictEqual(unmapped, [], `${name} has no source map for ${unmapped.join(', ')}`);
  run(folder, [join(TOOLS, 'publint'), 'run', tarball, '--strict']);
  if (library) run(folder, [join(TOOLS, 'attw'), tarball, '--profile', 'esm-only']);
  console.log(`${name}: ${files.length} files; passes publint${library ? ' and attw' : ''}`);
}

inTemporaryFolder((folder) => {
  pack(folder);
  for (const published of publishedPackages()) checkTarball(published, folder);
});
