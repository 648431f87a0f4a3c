// Puts the public API on a driver: every range and launch is checked, and nothing is used after it was freed.
import type { Device, DeviceBuffer, DeviceInfo, DeviceMemory, Module } from '../api.js';
import type { Driver, DriverModule, Range } from '../drivers/driver.js';
import { RuntimeError } from '../errors.js';
import { bytesOf } from './arguments.js';
import { checkLaunches } from './launch.js';

interface Resource {
  free(): void;
}

function checkedMemory(range: Range, checkAlive: () => void): DeviceMemory {
  const checkedBytes = (view: ArrayBufferView, offset: number): Uint8Array => {
    checkAlive();
    if (!ArrayBuffer.isView(view)) throw new RuntimeError('invalid', 'memory is copied to and from typed arrays');
    if (!Number.isInteger(offset) || offset < 0 || offset + view.byteLength > range.size) {
      throw new RuntimeError('invalid', `${view.byteLength} bytes at offset ${offset} do not fit in ${range.size}`);
    }
    return bytesOf(view);
  };
  return {
    get address() {
      checkAlive();
      return range.address;
    },
    size: range.size,
    write(data, offset = 0) {
      const bytes = checkedBytes(data, offset);
      if (bytes.length > 0) range.write(offset, bytes);
    },
    read(into, offset = 0) {
      const bytes = checkedBytes(into, offset);
      if (bytes.length > 0) range.read(offset, bytes);
      return into;
    },
  };
}

export function checkedDevice(driver: Driver, info: DeviceInfo, print: (text: Uint8Array) => void): Device {
  const live = new Set<Resource>();
  let closed = false;

  function checkOpen(): void {
    if (closed) throw new RuntimeError('invalid', 'the device has been closed');
  }

  function hold(resource: Resource, what: string): Resource & { checkAlive: () => void } {
    live.add(resource);
    return {
      checkAlive() {
        if (!live.has(resource)) throw new RuntimeError('invalid', `the ${what} has been freed`);
      },
      free() {
        if (live.delete(resource)) resource.free();
      },
    };
  }

  function checkedModule(module: DriverModule): Module {
    const held = hold(module, 'module');
    return {
      diagnostics: module.diagnostics,
      variable(name) {
        held.checkAlive();
        const range = module.variable(name);
        if (range === undefined) throw new RuntimeError('invalid', `the module has no variable named ${name}`);
        return checkedMemory(range, held.checkAlive);
      },
      launch(launches) {
        held.checkAlive();
        for (const launch of checkLaunches(launches, module, driver.limits)) module.run(launch, print);
      },
      time(launches) {
        held.checkAlive();
        const checked = checkLaunches(launches, module, driver.limits);
        return checked.length === 0 ? 0 : module.time(checked);
      },
      free: () => held.free(),
    };
  }

  return {
    info,
    profile: driver.profile,
    load(ptx, options = {}) {
      checkOpen();
      return checkedModule(driver.load(ptx, options));
    },
    loadSpirv(words, description) {
      checkOpen();
      if (driver.loadSpirv === undefined || description.target !== info.api) {
        throw new RuntimeError('unsupported', `SPIR-V for ${description.target} cannot run on ${info.selector}`);
      }
      return checkedModule(driver.loadSpirv(words, description));
    },
    allocate(contents, name): DeviceBuffer {
      checkOpen();
      const size = ArrayBuffer.isView(contents) ? contents.byteLength : contents;
      if (!Number.isSafeInteger(size) || size < 0) {
        throw new RuntimeError('invalid', `allocate takes a typed array or a number of bytes, not ${size}`);
      }
      const allocation = driver.allocate(size, name);
      const held = hold(allocation, 'buffer');
      const buffer = Object.assign(checkedMemory(allocation, held.checkAlive), { free: () => held.free() });
      if (ArrayBuffer.isView(contents)) buffer.write(contents);
      return buffer;
    },
    close() {
      if (closed) return;
      closed = true;
      for (const resource of live) resource.free();
      live.clear();
      driver.close();
    },
  };
}
