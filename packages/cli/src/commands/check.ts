// `ptx2spirv check`: whether files are valid PTX, supported or not.
import { check } from '@ptx2spirv/compiler';
import { type CompilerFlags, loadPlugins } from '../compiler-options.js';
import { eachInput } from '../each-input.js';
import type { Reporter } from '../reporter.js';

export async function checkCommand(paths: readonly string[], flags: CompilerFlags, reporter: Reporter): Promise<void> {
  const instructions = await loadPlugins(flags.plugin);
  await eachInput(paths, reporter, (source) =>
    reporter.diagnostics(source, check(source.bytes, { instructions }).diagnostics),
  );
}
