// `pnpm with-drivers COMMAND...` runs a command that sees the test drivers and the SPIR-V tools.
import { spawnSync } from 'node:child_process';
import { installDrivers } from './install.js';
import { driverEnvironment } from './prefixes.js';

function withDrivers([command, ...rest]: string[]): number {
  const obstacle = command === undefined ? 'usage: pnpm with-drivers COMMAND [ARGUMENT...]' : installDrivers();
  if (obstacle !== undefined) {
    console.error(obstacle);
    return 2;
  }
  const env = { ...process.env, ...driverEnvironment() };
  const { status, signal, error } = spawnSync(command, rest, { stdio: 'inherit', env });
  if (status === null) console.error(`${command}: ${error?.message ?? signal}`);
  return status ?? 1;
}

process.exitCode = withDrivers(process.argv.slice(2));
