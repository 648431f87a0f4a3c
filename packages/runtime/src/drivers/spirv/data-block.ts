// Gives a module's variables their memory and first contents, as its launch description says.
import type { DataBlock } from '@ptx2spirv/compiler';
import { ALLOCATION_ALIGNMENT, type Allocation, subrange } from '../driver.js';
import type { SpirvDevice } from './device.js';

export function allocateDataBlock(
  device: SpirvDevice,
  { size, alignment, contents, relocations }: DataBlock,
): Allocation {
  const slack = alignment > ALLOCATION_ALIGNMENT ? alignment : 0;
  const whole = device.allocate(size + slack);
  const block = subrange(whole, slack === 0 ? 0 : Number(-whole.address & BigInt(alignment - 1)), size);
  // Only the part that is not zero is sent, since a module may hold a large empty array.
  let end = 0;
  for (const { offset, bytes } of contents) end = Math.max(end, offset + bytes.length / 2);
  for (const offset of relocations) end = Math.max(end, offset + 8);
  const image = Buffer.alloc(end);
  for (const { offset, bytes } of contents) image.write(bytes, offset, 'hex');
  for (const offset of relocations) {
    image.writeBigUInt64LE(BigInt.asUintN(64, image.readBigUInt64LE(offset) + block.address), offset);
  }
  if (end > 0) block.write(0, image);
  return { ...block, free: () => whole.free() };
}
