export { removeDeadCode } from './cleanup/remove-dead-code.js';
export { inferAddressSpaces } from './memory/infer-address-spaces.js';
export { layOutData } from './memory/lay-out-data.js';
export { layOutFrames } from './memory/lay-out-frames.js';
export { layOutShared } from './memory/lay-out-shared.js';
export { splitFrames } from './memory/split-frames.js';
export { buildSsa } from './ssa/build-ssa.js';
export type { SpecialRegisterNames } from './source/names/environment.js';
export { type ResolveNamesOptions, type ResolveNamesResult, resolveNames } from './source/resolve-names.js';
