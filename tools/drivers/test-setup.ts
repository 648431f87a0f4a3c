// Vitest's global set-up: installs the drivers and hands their environment to the test processes.
import { relative } from 'node:path';
import type { TestProject } from 'vitest/node';
import { installDrivers } from './install.js';
import { DRIVERS_FOLDER, driverEnvironment } from './prefixes.js';

function reportLeftOut(project: TestProject, obstacle: string): void {
  console.error('These tests need spirv-val or a driver, and were left out:');
  for (const module of project.vitest.state.getTestModules()) {
    const count = [...module.children.allTests('skipped')].length;
    if (count > 0) console.error(`  ${count} in ${relative('.', module.moduleId)}`);
  }
  console.error(obstacle);
}

export function setup(project: TestProject): (() => void) | undefined {
  // Tests neither read nor fill the user's own cache of driver binaries.
  process.env.PTX2SPIRV_CACHE = `${DRIVERS_FOLDER}/../binaries`;
  const obstacle = installDrivers();
  if (obstacle === undefined) {
    Object.assign(process.env, driverEnvironment());
    return undefined;
  }
  if (process.env.CI) throw new Error(`CI may leave out no test. ${obstacle}`);
  return () => reportLeftOut(project, obstacle);
}
