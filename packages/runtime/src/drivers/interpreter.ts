import type { FoundDevice } from './driver.js';
export function findInterpreter(): FoundDevice[] {
  return [];
}
