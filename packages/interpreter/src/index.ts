export type { Fault, Launch, LaunchResult, LoadedModule, MemoryRange, Triple } from './api.js';
export { Interpreter } from './interpreter.js';
