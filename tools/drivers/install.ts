// Installs whatever is missing from the driver cache, with the first conda client on the machine.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DRIVERS_FOLDER, missingPrefixes, PREFIXES } from './prefixes.js';

const CLIENTS: readonly string[] = ['micromamba', 'mamba', 'conda'];

/** Returns why the drivers cannot be had on this machine, or nothing once they are in the cache. */
export function installDrivers(): string | undefined {
  const missing = missingPrefixes();
  if (missing.length === 0) return undefined;
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    return 'The test drivers are built for Linux on x86-64 only. Use such a machine or container to get them.';
  }
  const client = CLIENTS.find((name) => spawnSync(name, ['--version']).status === 0);
  if (client === undefined) {
    return 'The test drivers come from conda-forge. Put micromamba, mamba or conda on PATH, and run this again.';
  }
  for (const name of missing) {
    const prefix = join(DRIVERS_FOLDER, name);
    console.error(`Installing ${PREFIXES[name].join(', ')} into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
    const { status } = spawnSync(client, ['create', ...options, ...PREFIXES[name]], { stdio: ['ignore', 2, 2] });
    if (status !== 0) throw new Error(`${client} could not install ${PREFIXES[name].join(', ')}`);
  }
  return undefined;
}
