// Works through several files: one that fails does not stop the rest.
import { toFailure } from './failure.js';
import { readInput, type Source } from './files.js';
import type { Reporter } from './reporter.js';

export async function eachInput(
  paths: readonly string[],
  reporter: Reporter,
  work: (source: Source, index: number) => void,
): Promise<void> {
  for (const [index, path] of paths.entries()) {
    if (paths.length > 1) reporter.progress(`[${index + 1}/${paths.length}] ${path}`);
    try {
      work(await readInput(path), index);
    } catch (error) {
      reporter.failure(toFailure(error));
    }
  }
}
