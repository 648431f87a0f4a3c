// Builds the command when npm installs this repository from its git URL. npm then packs only the root package, whose
// `bin` is the bundled command. It calls this twice, and pnpm calls it on every install, where there is nothing to do.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

if (process.env.npm_config_user_agent?.startsWith('npm/') && !existsSync('packages/cli/dist')) {
  const pnpm = `npx -y ${JSON.parse(readFileSync('package.json', 'utf8')).packageManager}`;
  const options = { stdio: ['ignore', 2, 2], env: { ...process.env, CI: 'true', npm_config_global: 'false' } };
  execSync(`${pnpm} install --frozen-lockfile --filter ptx2spirv... --filter ptx2spirv-tools --filter .`, options);
  execSync(`${pnpm} exec turbo run build --filter ptx2spirv`, options);
}
