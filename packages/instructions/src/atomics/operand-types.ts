// Which integer types each indivisible operation takes, wherever in PTX it appears.

/** For a declaration's `needs`. Addition is left out, since its types differ from one instruction to the next. */
export const OPERAND_TYPES: Readonly<Record<string, readonly string[]>> = {
  and: ['b32', 'b64'],
  or: ['b32', 'b64'],
  xor: ['b32', 'b64'],
  b32: ['and', 'or', 'xor', 'exch'],
  b64: ['and', 'or', 'xor', 'exch'],
  inc: ['u32'],
  dec: ['u32'],
  s64: ['min', 'max'],
  f32: ['add'],
  f64: ['add'],
};
