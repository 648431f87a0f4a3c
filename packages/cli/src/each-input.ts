// Works through several files: one that fails does not stop the rest.
import { toFailure } from './failure.js';
import { readInput, type Source } from './files.js';
import type { Reporter } from './reporter.js';

const LARGE_SOURCE_BYTES: number = 100_000;

/** Each pass runs once, so code that V8 optimises sooner beats code that it optimises better. */
async function tuneEngine(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString('--no-turbo-inlining');
}

export async function eachInput(
  paths: readonly string[],
  reporter: Reporter,
  work: (source: Source, index: number) => void,
): Promise<void> {
  for (const [index, path] of paths.entries()) {
    if (paths.length > 1) reporter.progress(`[${index + 1}/${paths.length}] ${path}`);
    try {
      const source = await readInput(path);
      if (source.bytes.length > LARGE_SOURCE_BYTES) await tuneEngine();
      work(source, index);
    } catch (error) {
      reporter.failure(toFailure(error));
    }
  }
}
