// `--print-after` and `--time-passes`. Both write to standard error, so that standard output stays the result's.
import type { CompileOptions } from '@ptx2spirv/compiler';
import type { CompilerFlags } from './compiler-options.js';
import type { Reporter } from './reporter.js';

export interface PassWatcher {
  readonly afterPass: CompileOptions['afterPass'];
  /** Prints the times. `rest` names what has happened since the last pass. */
  finish(rest: string): void;
}

export function watchPasses({ printAfter = [], timePasses }: CompilerFlags, reporter: Reporter): PassWatcher {
  if (printAfter.length === 0 && !timePasses) return { afterPass: undefined, finish() {} };
  const times = new Map<string, number>();
  let start = performance.now();
  return {
    afterPass(name, print) {
      times.set(name, (times.get(name) ?? 0) + performance.now() - start);
      if (printAfter.includes(name) || printAfter.includes('all')) reporter.write(`// after ${name}\n${print()}\n`);
      start = performance.now();
    },
    finish(rest) {
      if (!timePasses) return;
      times.set(rest, performance.now() - start);
      const total = [...times.values()].reduce((sum, time) => sum + time, 0);
      const rows = [...times, ['total', total] as const].map(
        ([name, time]) => `${time.toFixed(1).padStart(9)} ms  ${name}\n`,
      );
      reporter.write(rows.join(''));
    },
  };
}
