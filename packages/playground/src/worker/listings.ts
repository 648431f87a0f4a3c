// Takes the marks of source lines out of printed code, and keeps them as data for the page to highlight by.

import type { Listing } from '../jobs.js';

/** An `OpLine` holds until the next one, or the end of its block. */
export function listSpirv(assembly: string): Listing {
  const lines: string[] = [];
  const origins: number[] = [];
  let origin = 0;
  for (const line of assembly.trimEnd().split('\n')) {
    const mark = /^ *OpLine \S+ (\d+)/.exec(line);
    if (mark !== null) {
      origin = Number(mark[1]);
      continue;
    }
    if (/^ *(?:%\S+ = OpLabel|OpFunctionEnd)/.test(line)) origin = 0;
    lines.push(line);
    origins.push(origin);
  }
  return { text: lines.join('\n'), origins };
}

export function listIr(printed: string): Listing {
  const parts = printed
    .trimEnd()
    .split('\n')
    .map((line) => line.split(/ ; line (?=\d+$)/));
  return { text: parts.map(([code]) => code).join('\n'), origins: parts.map(([, origin]) => Number(origin ?? 0)) };
}
