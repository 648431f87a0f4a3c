// `pnpm generate:api` writes each library's public API to its `public.api.md`. With `--check` it fails instead if one
// is out of date, so that no change to an API goes unseen.
import { join } from 'node:path';
import { Extractor, ExtractorConfig, ExtractorLogLevel, type IConfigFile } from '@microsoft/api-extractor';
import { inTemporaryFolder, type Package, publishedPackages } from './packages.js';

function settingsFor({ folder }: Package, temporary: string): IConfigFile {
  const entry = join(folder, 'dist/index.d.ts');
  const compilerOptions = { target: 'es2023', module: 'nodenext', types: [], skipLibCheck: true };
  return {
    projectFolder: folder,
    mainEntryPointFilePath: entry,
    compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
    // The types that an export refers to are part of the API, whether or not they are exported themselves.
    apiReport: {
      enabled: true,
      reportFileName: 'public',
      reportFolder: folder,
      reportTempFolder: temporary,
      includeForgottenExports: true,
    },
    newlineKind: 'lf',
    messages: {
      compilerMessageReporting: { default: { logLevel: ExtractorLogLevel.Error } },
      extractorMessageReporting: { default: { logLevel: ExtractorLogLevel.None } },
    },
  };
}

function report(library: Package, temporary: string, checkOnly: boolean): boolean {
  const config = ExtractorConfig.prepare({
    configObject: settingsFor(library, temporary),
    configObjectFullPath: undefined,
    packageJsonFullPath: join(library.folder, 'package.json'),
  });
  const { succeeded } = Extractor.invoke(config, {
    localBuild: !checkOnly,
    messageCallback(message) {
      message.handled = message.category === 'console';
    },
  });
  if (!succeeded)
    console.error(`The API of ${library.name} differs from its report. If that is meant: pnpm generate:api`);
  return succeeded;
}

inTemporaryFolder((temporary) => {
  const libraries = publishedPackages().filter(({ library }) => library);
  const outcomes = libraries.map((library) => report(library, temporary, process.argv.includes('--check')));
  if (outcomes.includes(false)) process.exitCode = 1;
});
