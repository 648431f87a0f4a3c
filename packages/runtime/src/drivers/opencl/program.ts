// Builds SPIR-V with an OpenCL driver, through the cache of binaries, and queues its kernels.
import type { KernelDescription } from '@ptx2spirv/compiler';
import koffi from 'koffi';
import { volume } from '../driver.js';
import { cString, type Handle, receive64 } from '../native.js';
import { argumentBlock } from '../spirv/argument-block.js';
import { type Dispatch, NoSubgroups, type Program } from '../spirv/device.js';
import { check, create, queryBytes } from './bindings.js';
import type { OpenclContext } from './context.js';
import { buildOptions, nicknameOf } from './profile.js';

const PROGRAM_BINARY_SIZES: number = 0x1165;
const PROGRAM_BINARIES: number = 0x1166;
const PROGRAM_BUILD_LOG: number = 0x1183;
const KERNEL_EXEC_INFO_SVM_PTRS: number = 0x11b6;
const PROFILING_COMMAND_START: number = 0x1282;
const PROFILING_COMMAND_END: number = 0x1283;

const pointerTo = (bytes: Uint8Array): BigUint64Array => BigUint64Array.of(koffi.address(bytes));

function build({ cl, device, facts }: OpenclContext, program: Handle): number | bigint {
  return cl.clBuildProgram(program, 1, BigUint64Array.of(device), buildOptions(facts), null, null);
}

function fromBinary(opened: OpenclContext, binary: Uint8Array): Handle | undefined {
  const { cl, context, device } = opened;
  const [devices, sizes] = [BigUint64Array.of(device), BigUint64Array.of(BigInt(binary.length))];
  const program = BigInt(cl.clCreateProgramWithBinary(context, 1, devices, sizes, pointerTo(binary), null, null));
  if (program === 0n) return undefined;
  if (build(opened, program) === 0) return program;
  cl.clReleaseProgram(program);
  return undefined;
}

function fromSpirv(opened: OpenclContext, words: Uint32Array, kernels: readonly KernelDescription[]): Handle {
  const { cl, context, device } = opened;
  const program = create('read the SPIR-V', (status) =>
    cl.clCreateProgramWithIL(context, words, words.byteLength, status),
  );
  const status = build(opened, program);
  const log = cString(queryBytes((...rest) => cl.clGetProgramBuildInfo(program, device, PROGRAM_BUILD_LOG, ...rest)));
  // Intel's subgroups are vector lanes. Where its vectoriser gives up, a ballot aborts the process.
  const scalar = kernels.find(
    ({ name, subgroups }) => subgroups && log.includes(`Kernel "${name}" was not vectorized`),
  );
  if (status === 0 && scalar === undefined) return program;
  cl.clReleaseProgram(program);
  check(status, 'build the module', log);
  throw new NoSubgroups(scalar!.name);
}

function binaryOf({ cl }: OpenclContext, program: Handle): Uint8Array {
  const size = receive64((value) => cl.clGetProgramInfo(program, PROGRAM_BINARY_SIZES, 8, value, null));
  const binary = new Uint8Array(Number(size));
  check(cl.clGetProgramInfo(program, PROGRAM_BINARIES, 8, pointerTo(binary), null), 'save the binary');
  return binary;
}

function cachedProgram(opened: OpenclContext, words: Uint32Array, kernels: readonly KernelDescription[]): Handle {
  // PoCL keeps a cache of its own, and asking it for a binary compiles every kernel a second time.
  if (nicknameOf(opened.facts) === 'pocl') return fromSpirv(opened, words, kernels);
  const entry = opened.cache(JSON.stringify(opened.facts), buildOptions(opened.facts), words);
  const binary = entry.read();
  const cached = binary && fromBinary(opened, binary);
  if (cached !== undefined) return cached;
  const program = fromSpirv(opened, words, kernels);
  entry.write(() => binaryOf(opened, program));
  return program;
}

function argumentsOf(dispatch: Dispatch): Dispatch['args'] {
  const { kernel, args } = dispatch;
  return kernel.argumentBlock ? [argumentBlock(dispatch), ...args.slice(kernel.parameters.length)] : args;
}

function enqueue({ cl, queue, allocations }: OpenclContext, kernel: Handle, dispatch: Dispatch): Handle {
  const { name, flattenBlock, sharedBytes } = dispatch.kernel;
  argumentsOf(dispatch).forEach((bytes, index) => {
    // PoCL refuses a local-memory argument of no bytes.
    const size = bytes?.length ?? Math.max(1, sharedBytes + dispatch.sharedBytes);
    check(cl.clSetKernelArg(kernel, index, size, bytes), `set argument ${index} of ${name}`);
  });
  if (allocations.size > 0) {
    const pointers = BigUint64Array.from(allocations);
    check(cl.clSetKernelExecInfo(kernel, KERNEL_EXEC_INFO_SVM_PTRS, pointers.byteLength, pointers), `launch ${name}`);
  }
  const local = BigUint64Array.from(flattenBlock ? [volume(dispatch.block), 1, 1] : dispatch.block, BigInt);
  const global = local.map((size, axis) => size * BigInt(dispatch.grid[axis]));
  return receive64((event) =>
    check(cl.clEnqueueNDRangeKernel(queue, kernel, 3, null, global, local, 0, null, event), `launch ${name}`),
  );
}

export function buildProgram(
  opened: OpenclContext,
  words: Uint32Array,
  described: readonly KernelDescription[],
): Program {
  const { cl, queue } = opened;
  const program = cachedProgram(opened, words, described);
  const kernels = new Map<string, Handle>();

  function kernelNamed(name: string): Handle {
    const kernel = kernels.get(name) ?? create(`find ${name}`, (status) => cl.clCreateKernel(program, name, status));
    kernels.set(name, kernel);
    return kernel;
  }

  const timeOf = (event: Handle, moment: number): bigint =>
    receive64((value) => check(cl.clGetEventProfilingInfo(event, moment, 8, value, null), 'time a launch'));

  function time(dispatches: readonly Dispatch[]): number {
    const events: Handle[] = [];
    try {
      for (const dispatch of dispatches) events.push(enqueue(opened, kernelNamed(dispatch.kernel.name), dispatch));
      check(cl.clWaitForEvents(events.length, BigUint64Array.from(events)), 'finish a launch');
      const end = timeOf(events[events.length - 1], PROFILING_COMMAND_END);
      return Number(end - timeOf(events[0], PROFILING_COMMAND_START)) / 1e6;
    } finally {
      cl.clFinish(queue);
      for (const event of events) cl.clReleaseEvent(event);
    }
  }

  return {
    run: (dispatch) => void time([dispatch]),
    time,
    free() {
      for (const kernel of kernels.values()) cl.clReleaseKernel(kernel);
      cl.clReleaseProgram(program);
    },
  };
}
