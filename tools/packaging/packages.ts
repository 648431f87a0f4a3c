// The packages that are published, and the steps that the packaging checks share.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT: string = fileURLToPath(new URL('../..', import.meta.url));

export interface Package {
  readonly name: string;
  readonly folder: string;
  /** The name that `pnpm pack` gives its tarball. */
  readonly tarball: string;
  /** Whether it can be imported. The command cannot. */
  readonly library: boolean;
}

export function publishedPackages(): Package[] {
  return readdirSync(join(ROOT, 'packages')).flatMap((entry) => {
    const folder = join(ROOT, 'packages', entry);
    const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const tarball = `${manifest.name.replace('@', '').replace('/', '-')}-${manifest.version}.tgz`;
    return manifest.private ? [] : [{ name: manifest.name, folder, tarball, library: 'exports' in manifest }];
  });
}

/** Runs a command and returns its standard output. Throws all that it printed if it fails. */
export function run(cwd: string, [command, ...rest]: readonly string[], environment: NodeJS.ProcessEnv = {}): string {
  const env = { ...process.env, ...environment };
  const { status, stdout, stderr, error } = spawnSync(command, rest, { cwd, env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${[command, ...rest].join(' ')} failed:\n${error?.message ?? stdout + stderr}`);
  return stdout;
}

/** Packs every published package into `folder`. Only pnpm turns `workspace:*` into versions, and adds the licence. */
export function pack(folder: string): void {
  run(ROOT, [
    'pnpm',
    ...publishedPackages().flatMap(({ name }) => ['--filter', name]),
    'pack',
    '--pack-destination',
    folder,
  ]);
}

/** Gives `work` an empty folder outside the checkout, and removes it afterwards. */
export function inTemporaryFolder(work: (folder: string) => void): void {
  const folder = mkdtempSync(join(tmpdir(), 'ptx2spirv-'));
  try {
    work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
