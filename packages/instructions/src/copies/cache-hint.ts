// The operand that comes with `.L2::cache_hint`. A cache policy changes no result, so it is checked and then dropped.

import type { OperandRule } from '../forms/declaration.js';

/** The rule for a `{, policy:u64}` operand. */
export const CACHE_POLICY: OperandRule<{ readonly 'L2::cache_hint': boolean }> = {
  present: (modifiers) => modifiers['L2::cache_hint'],
};
