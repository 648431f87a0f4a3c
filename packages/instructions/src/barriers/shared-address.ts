// Instructions that work only on shared memory take a generic address too, which must then point there.

import type { Builder, Value } from '@ptx2spirv/ir';
import type { Address } from '../forms/lowering.js';

/** The address in the shared space. */
export function sharedAddress(builder: Builder, { space, pointer }: Address): Value {
  return space === 'shared' ? pointer : builder.fromGeneric('shared', pointer);
}
