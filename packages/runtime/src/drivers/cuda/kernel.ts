// Has NVIDIA's driver compile PTX, and queues launches of its kernels.
import { decodeSource } from '@ptx2spirv/compiler';
import koffi from 'koffi';
import type { CheckedLaunch } from '../driver.js';
import { cString, type Handle, receive64 } from '../native.js';
import type { Cuda } from './bindings.js';

const JIT_ERROR_LOG_BUFFER: number = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: number = 6;

export function compileModule(cu: Cuda, ptx: string | Uint8Array): Handle {
  const text = typeof ptx === 'string' ? ptx : decodeSource(ptx);
  // The driver takes only ASCII, and anything else can stand only in comments and strings.
  const image = Buffer.from(`${text.replaceAll(/\P{ASCII}/gu, ' ')}\0`);
  const log = Buffer.alloc(16_384);
  const options = Int32Array.of(JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  const values = BigUint64Array.of(koffi.address(log), BigInt(log.length));
  return receive64((module) =>
    cu.check(cu.cuModuleLoadDataEx(module, image, options.length, options, values), 'compile the PTX', cString(log)),
  );
}

export function findKernel(cu: Cuda, module: Handle, name: string): Handle | undefined {
  return receive64((kernel) => cu.cuModuleGetFunction(kernel, module, name)) || undefined;
}

export function queueLaunch(cu: Cuda, kernel: Handle, launch: CheckedLaunch): void {
  const pointers = BigUint64Array.from(launch.args, (bytes) => koffi.address(bytes));
  const status = cu.cuLaunchKernel(kernel, ...launch.grid, ...launch.block, launch.sharedBytes, null, pointers, null);
  cu.check(status, `launch ${launch.kernel}`);
}
