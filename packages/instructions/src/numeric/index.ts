// The exact float building blocks that other packages may use, for new instructions and for passes.

export { narrow, narrowInSoftware, widen, widenInSoftware } from './conversions.js';
export { type FormatName, hasSign, isSubnormal, magnitudeBits, signBit } from './formats.js';
export type { Direction, Rounding } from './rounding.js';
export { computeInSoftware, isSoftwareCall, type RoundedOperation } from './software.js';
