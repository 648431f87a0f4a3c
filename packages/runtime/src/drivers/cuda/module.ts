// A module that NVIDIA's driver compiled. Signatures come from the driver too, so it may hold PTX that we cannot read.
import type { CheckedLaunch, DriverModule, KernelSignature, Range } from '../driver.js';
import { type Handle, receive32, receive64 } from '../native.js';
import type { Cuda } from './bindings.js';
import { compileModule, findKernel, queueLaunch } from './kernel.js';
import type { Stopwatch } from './stopwatch.js';

const MAX_THREADS_PER_BLOCK: number = 0;
const SHARED_SIZE_BYTES: number = 1;
const MAX_DYNAMIC_SHARED_SIZE_BYTES: number = 8;

export function deviceRange(cu: Cuda, address: bigint, size: number): Range {
  return {
    address,
    size,
    write: (offset, bytes) =>
      cu.check(cu.cuMemcpyHtoD_v2(address + BigInt(offset), bytes, bytes.length), 'copy memory'),
    read: (offset, into) => cu.check(cu.cuMemcpyDtoH_v2(into, address + BigInt(offset), into.length), 'copy memory'),
  };
}

function signatureOf(cu: Cuda, kernel: Handle, name: string): KernelSignature {
  const parameters: { name: string; size: number }[] = [];
  const [offset, size] = [new BigUint64Array(1), new BigUint64Array(1)];
  while (cu.cuFuncGetParamInfo(kernel, parameters.length, offset, size) === 0) {
    parameters.push({ name: 'the parameter', size: Number(size[0]) });
  }
  const attribute = (which: number): number => receive32((value) => cu.cuFuncGetAttribute(value, which, kernel));
  return {
    name,
    parameters,
    sharedBytes: attribute(SHARED_SIZE_BYTES),
    maxBlockThreads: attribute(MAX_THREADS_PER_BLOCK),
  };
}

export function loadModule(cu: Cuda, ptx: string | Uint8Array, stopwatch: Stopwatch): DriverModule {
  const module = compileModule(cu, ptx);

  function queue(launch: CheckedLaunch): void {
    const kernel = findKernel(cu, module, launch.kernel)!;
    // A kernel gets more than 48 KiB of shared memory only by asking.
    if (launch.sharedBytes > 0) cu.cuFuncSetAttribute(kernel, MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.sharedBytes);
    queueLaunch(cu, kernel, launch);
  }

  return {
    diagnostics: [],
    kernel(name) {
      const kernel = findKernel(cu, module, name);
      return kernel === undefined ? undefined : signatureOf(cu, kernel, name);
    },
    variable(name) {
      const size = new BigUint64Array(1);
      const address = receive64((value) => cu.cuModuleGetGlobal_v2(value, size, module, name));
      return address === 0n ? undefined : deviceRange(cu, address, Number(size[0]));
    },
    run(launch) {
      queue(launch);
      cu.check(cu.cuCtxSynchronize(), `finish ${launch.kernel}`);
    },
    time: (launches) => stopwatch.time(launches.length, () => launches.forEach(queue)),
    free: () => void cu.cuModuleUnload(module),
  };
}
