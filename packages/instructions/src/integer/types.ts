// The lists of integer types that many instructions share.

export const INTEGERS = ['u16', 'u32', 'u64', 's16', 's32', 's64'] as const;
export const WORDS = ['u32', 's32'] as const;
export const WORDS_AND_LONGS = ['u32', 's32', 'u64', 's64'] as const;
export const BITS = ['b16', 'b32', 'b64'] as const;

/** Whether an integer type has a sign. */
export function isSigned(type: string): boolean {
  return type[0] === 's';
}
