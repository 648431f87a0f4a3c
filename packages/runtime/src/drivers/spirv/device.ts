// What OpenCL and Vulkan each provide. `module.ts` builds the rest of a driver on it, from the launch description.
import type { DeviceProfile, KernelDescription } from '@ptx2spirv/compiler';
import { RuntimeError } from '../../errors.js';
import { type Allocation, type LaunchLimits, type Triple } from '../driver.js';

export interface Dispatch {
  readonly kernel: KernelDescription;
  readonly grid: Triple;
  readonly block: Triple;
  /** The dynamic part only. */
  readonly sharedBytes: number;
  /** The parameters, then the hidden arguments. OpenCL's local-memory argument has no value. */
  readonly args: readonly (Uint8Array | null)[];
}

export interface Program {
  run(dispatch: Dispatch): void;
  /** Runs one or more dispatches back to back, and returns the device's milliseconds. */
  time(dispatches: readonly Dispatch[]): number;
  free(): void;
}

export interface SpirvDevice {
  /** Differs whenever the device or its driver's version does. */
  readonly identity: string;
  readonly profile: DeviceProfile;
  readonly limits: LaunchLimits;
  allocate(size: number): Allocation;
  /** Throws `NoSubgroups` if the driver does not give subgroups to a kernel that needs them. */
  build(words: Uint32Array, kernels: readonly KernelDescription[]): Program;
  close(): void;
}

/** A device that has subgroups cannot use them for one kernel. */
export class NoSubgroups extends RuntimeError {
  constructor(kernel: string) {
    super('unsupported', `the driver cannot give ${kernel} subgroups; compile it with a profile that has none`);
  }
}

/** Memory that is allocated when first needed, and replaced when more is needed. */
export class GrowingAllocation {
  readonly #allocate: (size: number) => Allocation;
  #current: Allocation | undefined;

  constructor(allocate: (size: number) => Allocation) {
    this.#allocate = allocate;
  }

  reserve(size: number): Allocation {
    if (this.#current !== undefined && this.#current.size < size) this.free();
    this.#current ??= this.#allocate(size);
    return this.#current;
  }

  free(): void {
    this.#current?.free();
    this.#current = undefined;
  }
}
