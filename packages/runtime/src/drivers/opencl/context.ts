// An opened OpenCL device: its context, one in-order queue, and memory whose addresses kernels can hold as integers.
import { RuntimeError } from '../../errors.js';
import type { BinaryCache } from '../binary-cache.js';
import { ALLOCATION_ALIGNMENT, type Allocation, roundUp } from '../driver.js';
import type { Handle } from '../native.js';
import type { SpirvDevice } from '../spirv/device.js';
import { check, create, type Opencl } from './bindings.js';
import { type OpenclFacts, openclProfile } from './profile.js';
import { buildProgram } from './program.js';

const QUEUE_PROPERTIES: bigint = 0x1093n;
const QUEUE_PROFILING_ENABLE: bigint = 2n;
const MEM_READ_WRITE: number = 1;

export interface OpenclContext {
  readonly cl: Opencl;
  readonly device: Handle;
  readonly context: Handle;
  readonly queue: Handle;
  readonly facts: OpenclFacts;
  readonly cache: BinaryCache;
  /** Every live allocation. A kernel may reach any of them through a stored pointer, and the driver must be told. */
  readonly allocations: Set<bigint>;
}

function allocate({ cl, context, queue, allocations }: OpenclContext, size: number): Allocation {
  // Drivers need not align past their widest type, so there is room to align here.
  const padded = roundUp(size, ALLOCATION_ALIGNMENT) + ALLOCATION_ALIGNMENT;
  const base = BigInt(cl.clSVMAlloc(context, MEM_READ_WRITE, padded, 0));
  if (base === 0n) throw new RuntimeError('out-of-memory', `the device has no room for ${size} bytes`);
  allocations.add(base);
  const address = base + (-base & BigInt(ALLOCATION_ALIGNMENT - 1));
  const copy = (to: Uint8Array | bigint, from: Uint8Array | bigint, length: number): void =>
    check(cl.clEnqueueSVMMemcpy(queue, 1, to, from, length, 0, null, null), 'copy memory');
  const allocation: Allocation = {
    address,
    size,
    write: (offset, bytes) => copy(address + BigInt(offset), bytes, bytes.length),
    read: (offset, into) => copy(into, address + BigInt(offset), into.length),
    free() {
      allocations.delete(base);
      cl.clSVMFree(context, base);
    },
  };
  try {
    const filled = cl.clEnqueueSVMMemFill(queue, base, new Uint8Array(16), 16, padded, 0, null, null);
    check(filled || cl.clFinish(queue), `allocate ${size} bytes`);
  } catch (error) {
    allocation.free();
    throw error;
  }
  return allocation;
}

export function openContext(cl: Opencl, device: Handle, facts: OpenclFacts, cache: BinaryCache): SpirvDevice {
  const devices = BigUint64Array.of(device);
  const context = create('open the device', (status) => cl.clCreateContext(null, 1, devices, null, null, status));
  const properties = BigUint64Array.of(QUEUE_PROPERTIES, QUEUE_PROFILING_ENABLE, 0n);
  const queue = create('make a queue', (status) =>
    cl.clCreateCommandQueueWithProperties(context, device, properties, status),
  );
  const opened: OpenclContext = { cl, device, context, queue, facts, cache, allocations: new Set() };
  return {
    identity: JSON.stringify(facts),
    profile: openclProfile(facts),
    limits: facts.limits,
    allocate: (size) => allocate(opened, size),
    build: (words, kernels) => buildProgram(opened, words, kernels),
    close() {
      cl.clReleaseCommandQueue(queue);
      cl.clReleaseContext(context);
    },
  };
}
