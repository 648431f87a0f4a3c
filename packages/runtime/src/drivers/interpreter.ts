// The interpreter as a device. It runs the IR before any target's passes, with every access checked.
import { compileToIr, type IrModule } from '@ptx2spirv/compiler';
import { Interpreter, type MemoryRange } from '@ptx2spirv/interpreter';
import type { LoadOptions } from '../api.js';
import { PTX_LIMITS } from '../checked/launch.js';
import { RuntimeError } from '../errors.js';
import { faultError, printOutput, refusal, unresolvedImports } from './compiled.js';
import type { Allocation, DriverModule, FoundDevice, Range } from './driver.js';

/** As much as an H100 gives a block. */
const SHARED_BYTES: number = 227 * 1024;

function toRange({ address, bytes }: MemoryRange): Range {
  return {
    address,
    size: bytes.length,
    write: (offset, data) => bytes.set(data, offset),
    read: (offset, into) => into.set(bytes.subarray(offset, offset + into.length)),
  };
}

function allocate(interpreter: Interpreter, size: number, name: string | undefined): Allocation {
  try {
    const memory = interpreter.allocate(size, name);
    return { ...toRange(memory), free: () => interpreter.free(memory) };
  } catch (error) {
    throw error instanceof RangeError
      ? new RuntimeError('out-of-memory', `the interpreter has no room for ${size} bytes`)
      : error;
  }
}

function importsOf({ functions }: IrModule): string[] {
  return [...functions.values()].filter(({ blocks }) => blocks.length === 0).map(({ name }) => name);
}

function load(interpreter: Interpreter, ptx: string | Uint8Array, options: LoadOptions): DriverModule {
  const { module, diagnostics } = compileToIr(ptx, options);
  if (module === undefined) throw refusal(diagnostics);
  const imports = importsOf(module);
  if (imports.length > 0) throw unresolvedImports(imports);
  const loaded = interpreter.load(module);
  const run: DriverModule['run'] = (launch, print) => {
    const result = loaded.launch(launch);
    printOutput(result, print);
    if (result.fault !== undefined) throw faultError(result.fault.message, result.fault.line);
  };
  return {
    diagnostics,
    kernel(name) {
      const kernel = module.functions.get(name)?.kernel;
      if (kernel === undefined) return undefined;
      const { requiredBlock, maximumThreads: maxBlockThreads } = kernel;
      const parameters = kernel.parameters.map((parameter) => ({ name: parameter.name, size: parameter.bytes }));
      return { name, parameters, sharedBytes: loaded.sharedBytes(name), requiredBlock, maxBlockThreads };
    },
    variable(name) {
      const memory = loaded.variable(name);
      return memory && toRange(memory);
    },
    run,
    time(launches) {
      const start = performance.now();
      for (const launch of launches) run(launch, () => {});
      return performance.now() - start;
    },
    free: () => loaded.unload(),
  };
}

export function findInterpreter(): FoundDevice[] {
  const open: FoundDevice['open'] = () => {
    const interpreter = new Interpreter();
    return {
      limits: { ...PTX_LIMITS, sharedBytes: SHARED_BYTES },
      allocate: (size, name) => allocate(interpreter, size, name),
      load: (ptx, options) => load(interpreter, ptx, options),
      close() {},
    };
  };
  return [{ name: 'checked and slow', vendor: 'ptx2spirv', driver: 'none needed', gpu: false, open }];
}
