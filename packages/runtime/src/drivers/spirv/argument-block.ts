// Packs a launch's arguments for a kernel that takes them as one block of bytes.
import type { Dispatch } from './device.js';

/** The block, with each argument that has an offset in its place. */
export function argumentBlock({ kernel, args }: Dispatch): Uint8Array {
  const block = new Uint8Array(kernel.argumentBlock?.size ?? 0);
  [...kernel.parameters, ...kernel.hiddenArguments].forEach(({ offset }, index) => {
    if (offset !== undefined) block.set(args[index]!, offset);
  });
  return block;
}
