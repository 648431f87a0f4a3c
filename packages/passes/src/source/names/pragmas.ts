// Checks the pragmas that ptxas knows (PTX manual, 12). They are all hints, and any other string is allowed.

import type { Pragma } from '@ptx2spirv/ast';
import type { Reporter } from './reporter.js';

/** The first version of each pragma that takes an integer. */
const TAKING_INTEGER: Readonly<Record<string, number>> = { used_bytes_mask: 83, frequency: 90 };

export function checkPragma(pragma: Pragma, place: 'outside' | 'kernel' | 'function', reporter: Reporter): void {
  reporter.require('`.pragma`', pragma, 20);
  for (const text of pragma.strings) {
    const [name, value = ''] = text.trim().split(/\s+/, 2);
    const fault = (problem: string): undefined =>
      reporter.error('invalid-pragma', pragma, `the pragma \`${name}\` ${problem}`);
    if (name === 'enable_smem_spilling' && place !== 'kernel') fault("belongs in a kernel's body");
    if (!Object.hasOwn(TAKING_INTEGER, name)) continue;
    if (place === 'outside') fault("belongs in a function's body");
    else if (!/^(?:\d+|0[xX][\da-fA-F]+)$/.test(value)) fault('needs an integer');
    else reporter.require(`the pragma \`${name}\``, pragma, TAKING_INTEGER[name]);
  }
}
