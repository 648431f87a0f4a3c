// What a program sees of a device. It is the same for every API, and every call returns once its work is done.
import type { CompileOptions, DeviceProfile, Diagnostic, LaunchDescription } from '@ptx2spirv/compiler';

/** How a device is driven. `cuda` hands the PTX itself to NVIDIA's driver, and `interpreter` needs no driver. */
export type DeviceApi = 'opencl' | 'vulkan' | 'cuda' | 'interpreter';

/** A device that can be opened. */
export interface DeviceInfo {
  /** What `openDevice` takes to open this device, such as `opencl:pocl`. */
  readonly selector: string;
  readonly api: DeviceApi;
  readonly name: string;
  readonly vendor: string;
  /** The driver's name and version. */
  readonly driver: string;
  readonly gpu: boolean;
}

/** Settings for one opened device. */
export interface DeviceOptions {
  /** Receives what kernels `printf`. The default writes to standard output, which is where `cuda` always writes. */
  readonly print?: (text: Uint8Array) => void;
  /**
   * Where the driver's compiled binaries are kept, or `false` for nowhere. The default is `$PTX2SPIRV_CACHE`, or else
   * `ptx2spirv` in the user's cache folder.
   */
  readonly cache?: string | false;
}

/** The compiler's options. The device decides the target, and supplies the profile unless one is given. */
export type LoadOptions = Omit<CompileOptions, 'target'>;

/** An opened device. */
export interface Device {
  readonly info: DeviceInfo;
  /** What the compiler is told about the device. Absent for devices that run no SPIR-V. */
  readonly profile: DeviceProfile | undefined;
  /** Compiles PTX for this device and loads it. */
  load(ptx: string | Uint8Array, options?: LoadOptions): Module;
  /** Loads what `compile` made earlier for this device's target. */
  loadSpirv(words: Uint32Array, description: LaunchDescription): Module;
  /**
   * Allocates so many zero bytes, or a copy of an array. The address is a multiple of 256.
   *
   * @param name - What the interpreter calls the buffer when a kernel runs past its end.
   */
  allocate(contents: number | ArrayBufferView, name?: string): DeviceBuffer;
  /** Frees the device, with every module and buffer that it still holds. */
  close(): void;
}

/** A range of a device's memory. */
export interface DeviceMemory {
  /** The address that kernels use. */
  readonly address: bigint;
  /** In bytes. */
  readonly size: number;
  /** Copies an array in, starting `offset` bytes into the range. */
  write(data: ArrayBufferView, offset?: number): void;
  /** Fills an array, starting `offset` bytes into the range, and returns it. */
  read<View extends ArrayBufferView>(into: View, offset?: number): View;
}

/** Memory from {@link Device.allocate}. */
export interface DeviceBuffer extends DeviceMemory {
  free(): void;
}

/** A loaded module. Its variables keep their contents from one launch to the next. */
export interface Module {
  /** The compiler's warnings and notes. */
  readonly diagnostics: readonly Diagnostic[];
  /** A module-scope `.global` or `.const` variable. */
  variable(name: string): DeviceMemory;
  /** Checks every launch, then runs them in order. A kernel's fault is thrown, and no later launch runs. */
  launch(launches: Launch | readonly Launch[]): void;
  /** Queues the launches back to back, and returns their milliseconds by the device's clock. `printf` is dropped. */
  time(launches: Launch | readonly Launch[]): number;
  free(): void;
}

/** One run of a kernel over a grid. */
export interface Launch {
  readonly kernel: string;
  /** The number of blocks in one to three dimensions. */
  readonly grid: readonly number[];
  /** The number of threads of a block in one to three dimensions. */
  readonly block: readonly number[];
  /** Dynamic shared memory for each block. Default 0. */
  readonly sharedBytes?: number;
  /** One for each `.param` of the kernel. */
  readonly args?: readonly Argument[];
}

/** The type of a scalar argument, as PTX writes it. */
export type ScalarType = 'u8' | 'u16' | 'u32' | 'u64' | 's8' | 's16' | 's32' | 's64' | 'f32' | 'f64';

/** A number under the name of its type, such as `{ f32: 2.5 }` or `{ u64: buffer.address + 16n }`. */
export type Scalar = { [Type in ScalarType]: Readonly<Record<Type, number | bigint>> }[ScalarType];

/** A scalar; memory, which passes its address; or an array, whose bytes are passed by value as a struct's are. */
export type Argument = Scalar | DeviceMemory | ArrayBufferView;
