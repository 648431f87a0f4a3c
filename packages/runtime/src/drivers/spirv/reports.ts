// What kernels tell the host: the fault record and the output buffer.
import {
  describeFault,
  type FaultKind,
  formatOutput,
  type KernelDescription,
  type LaunchDescription,
} from '@ptx2spirv/compiler';
import { bytesOf } from '../../checked/arguments.js';
import { faultError, printOutput } from '../compiled.js';
import type { CheckedLaunch, Triple } from '../driver.js';
import { GrowingAllocation, type Program, type SpirvDevice } from './device.js';

const FAULT_RECORD_BYTES: number = 16;
const OUTPUT_HEADER_BYTES: number = 8;
const OUTPUT_CAPACITY: number = 8 * 2 ** 20;

function coordinates(index: number, [x, y]: Triple): string {
  return `(${index % x}, ${Math.floor(index / x) % y}, ${Math.floor(index / (x * y))})`;
}

function readerKernel(name: string): KernelDescription {
  const parameters = [{ name: 'record', type: 'u64', size: 8 }];
  const sizes = { sharedBytes: 0, localBytes: 0, scratchBytesPerThread: 0 };
  return { name, parameters, hiddenArguments: [], ...sizes, subgroups: false, flattenBlock: false, features: [] };
}

export class Reports {
  readonly #description: LaunchDescription;
  readonly #program: Program;
  readonly #record: GrowingAllocation;
  readonly #output: GrowingAllocation;
  #outputInUse: boolean = false;

  constructor(device: SpirvDevice, description: LaunchDescription, program: Program) {
    this.#description = description;
    this.#program = program;
    this.#record = new GrowingAllocation((size) => device.allocate(size));
    this.#output = new GrowingAllocation((size) => device.allocate(size));
  }

  faultRecordAddress(): bigint {
    return this.#record.reserve(FAULT_RECORD_BYTES).address;
  }

  outputBufferAddress(): bigint {
    const output = this.#output.reserve(OUTPUT_HEADER_BYTES + OUTPUT_CAPACITY);
    if (!this.#outputInUse) output.write(0, bytesOf(Uint32Array.of(0, OUTPUT_CAPACITY)));
    this.#outputInUse = true;
    return output.address;
  }

  /** After `launches` have run: prints their text, throws their fault, and leaves both clear for the next. */
  collect(launches: readonly CheckedLaunch[], print: (text: Uint8Array) => void): void {
    const output = this.#takeOutput();
    if (output !== undefined) printOutput(output, print);
    const [number, thread, block] = this.#takeFault();
    if (number === 0) return;
    const fault = this.#description.faults.at(number - 1);
    if (fault === undefined)
      throw faultError('a kernel wrote over the fault record, which lies outside its buffers', 0);
    const [launch] = launches;
    const who =
      launches.length === 1
        ? `thread ${coordinates(thread, launch.block)} of block ${coordinates(block, launch.grid)} of ${launch.kernel}`
        : 'a timed launch';
    throw faultError(`${who} ${describeFault(fault.kind as FaultKind, output?.assertion)}`, fault.line);
  }

  free(): void {
    this.#record.free();
    this.#output.free();
  }

  #takeOutput(): ReturnType<typeof formatOutput> | undefined {
    if (!this.#outputInUse) return undefined;
    this.#outputInUse = false;
    const output = this.#output.reserve(OUTPUT_HEADER_BYTES);
    const used = new Uint32Array(1);
    output.read(0, bytesOf(used));
    const bytes = new Uint8Array(OUTPUT_HEADER_BYTES + Math.min(used[0], OUTPUT_CAPACITY));
    output.read(0, bytes);
    return formatOutput(bytes);
  }

  #takeFault(): Uint32Array {
    const words = new Uint32Array(FAULT_RECORD_BYTES / 4);
    const { faults, faultReader } = this.#description;
    if (faults.length === 0) return words;
    const record = this.#record.reserve(FAULT_RECORD_BYTES);
    if (faultReader !== undefined) {
      const args = [bytesOf(BigUint64Array.of(record.address))];
      this.#program.run({ kernel: readerKernel(faultReader), grid: [1, 1, 1], block: [1, 1, 1], sharedBytes: 0, args });
    }
    record.read(0, bytesOf(words));
    if (words[0] !== 0) record.write(0, new Uint8Array(FAULT_RECORD_BYTES));
    return words;
  }
}
