// The interpreter as a device: memory, and modules that run on it.

import type { IrModule } from '@ptx2spirv/ir';
import type { LoadedModule, MemoryRange } from './api.js';
import { Program } from './code/program.js';
import { GlobalMemory } from './memory/global-memory.js';

/** A device that runs IR, at any stage of compilation, and checks every access to memory. */
export class Interpreter {
  readonly #memory: GlobalMemory = new GlobalMemory();

  /** Zeroed memory, of less than 4 GiB. A fault that concerns it calls it by `name`. */
  allocate(size: number, name: string = 'a buffer'): MemoryRange {
    const { address, bytes } = this.#memory.allocate(size, name);
    return { address, bytes };
  }

  /** Frees what `allocate` gave. A kernel that touches it afterwards faults. */
  free(range: MemoryRange): void {
    this.#memory.free(range.address);
  }

  /** Gives a module's variables their memory and first contents. The module must not change while it is loaded. */
  load(module: IrModule): LoadedModule {
    return new Program(module, this.#memory);
  }
}
