// Intel's CPU runtime (2026.2) vectorises `(id << 37) >> 32`, on a 64-bit thread id, as if it were `id`, and silently
// reads the wrong addresses. LLVM also makes that of `(long)(int)(id * 32)`. It happens only to the bare id, so adding
// a zero that the driver cannot see through prevents it. That costs a little speed, so only some kernels get it.

import { type IrFunction, reachedFrom, type Value } from '@ptx2spirv/ir';

function shiftsOrNarrows64({ operation, type, operands }: Value): boolean {
  return operation === 'shiftRightSigned' ? type === 'i64' : operation === 'truncate' && operands[0].type === 'i64';
}

/** Whether the driver could make the miscompiled pattern out of a kernel's code. */
export function needsOpaqueThreadId(kernel: IrFunction): boolean {
  return [...reachedFrom(kernel)].some(({ blocks }) => blocks.some(({ body }) => body.some(shiftsOrNarrows64)));
}
