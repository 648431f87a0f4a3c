// What each API implements. Everything that arrives here has passed the checks in `checked/`.
import type { DeviceProfile, Diagnostic, LaunchDescription } from '@ptx2spirv/compiler';
import type { DeviceInfo, LoadOptions } from '../api.js';
import type { BinaryCache } from './binary-cache.js';

export type Triple = readonly [number, number, number];

/** Every allocation starts and ends on a multiple of this, as CUDA's do; kernels count on it for wide accesses. */
export const ALLOCATION_ALIGNMENT: number = 256;

export const WARP_SIZE: number = 32;

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function volume([x, y, z]: Triple): number {
  return x * y * z;
}

/** A device that a driver reported. */
export interface FoundDevice extends Omit<DeviceInfo, 'selector' | 'api'> {
  /** A word that users know the driver by, such as `pocl`. */
  readonly nickname?: string;
  /** A GPU with memory of its own, where the driver says so. */
  readonly discrete?: boolean;
  /** Why the device cannot be used, if it cannot. */
  readonly obstacle?: string;
  open(cache: BinaryCache): Driver;
}

export interface LaunchLimits {
  readonly grid: Triple;
  readonly block: Triple;
  readonly blockThreads: number;
  readonly sharedBytes: number;
}

export interface Driver {
  readonly profile?: DeviceProfile;
  readonly limits: LaunchLimits;
  /** Zeroed memory. */
  allocate(size: number, name?: string): Allocation;
  load(ptx: string | Uint8Array, options: LoadOptions): DriverModule;
  loadSpirv?(words: Uint32Array, description: LaunchDescription): DriverModule;
  close(): void;
}

export interface Range {
  readonly address: bigint;
  readonly size: number;
  write(offset: number, bytes: Uint8Array): void;
  read(offset: number, into: Uint8Array): void;
}

export interface Allocation extends Range {
  free(): void;
}

export function subrange(whole: Range, start: number, size: number): Range {
  return {
    address: whole.address + BigInt(start),
    size,
    write: (offset, bytes) => whole.write(start + offset, bytes),
    read: (offset, into) => whole.read(start + offset, into),
  };
}

/** What a launch of a kernel is checked against. */
export interface KernelSignature {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly size: number }[];
  readonly sharedBytes: number;
  readonly requiredBlock?: Triple;
  readonly maxBlockThreads?: number;
}

export interface CheckedLaunch {
  readonly kernel: string;
  readonly grid: Triple;
  readonly block: Triple;
  readonly sharedBytes: number;
  readonly args: readonly Uint8Array[];
}

export interface DriverModule {
  readonly diagnostics: readonly Diagnostic[];
  kernel(name: string): KernelSignature | undefined;
  variable(name: string): Range | undefined;
  run(launch: CheckedLaunch, print: (text: Uint8Array) => void): void;
  /** Queues the launches back to back, waits, and returns the device's milliseconds. */
  time(launches: readonly CheckedLaunch[]): number;
  free(): void;
}
