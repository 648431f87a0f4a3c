// For tests that run a kernel on the interpreter and on each driver.

import { type Device, type LoadOptions, openDevice } from '@ptx2spirv/runtime';
import { afterAll, test } from 'vitest';
import { driverTest } from './drivers.js';

export const ALL_DEVICES: readonly string[] = ['interpreter', 'opencl:intel', 'opencl:pocl', 'vulkan'];

/** Gives a function that declares a test for each of some devices. They stay open until the file's tests end. */
export function deviceTests(): (name: string, body: (device: Device) => void, selectors?: readonly string[]) => void {
  const opened = new Map<string, Device>();
  afterAll(() => {
    for (const device of opened.values()) device.close();
  });
  return (name, body, selectors = ALL_DEVICES) => {
    for (const selector of selectors) {
      (selector === 'interpreter' ? test : driverTest)(`${name}, on ${selector}`, () => {
        const device = opened.get(selector) ?? openDevice(selector, { cache: false });
        opened.set(selector, device);
        body(device);
      });
    }
  };
}

/**
 * Loads a kernel from its body, in which `%data` is a buffer's address, `%t` the thread's index, and `%p`, `%h`, `%r`,
 * `%d`, `%q` and `%f` are ranges of registers. The function that it gives runs one block on a copy of some data.
 */
export function loadKernel(
  device: Device,
  body: string,
  { target = 'sm_90', ...options }: LoadOptions & { readonly target?: string } = {},
): <Data extends Uint8Array | Int32Array | Uint32Array>(threads: number, data: Data) => Data {
  const module = device.load(
    `.version 8.8
    .target ${target}
    .address_size 64
    .entry main(.param .u64 data) {
      .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %t, %r<8>; .reg .b64 %data, %d<8>; .reg .b128 %q<4>;
      .reg .f32 %f<8>;
      ld.param.u64 %data, [data];
      mov.u32 %t, %tid.x;
      ${body}
    }`,
    options,
  );
  return (threads, data) => {
    const buffer = device.allocate(data);
    try {
      module.launch({ kernel: 'main', grid: [1], block: [threads], args: [buffer] });
      return buffer.read(data.slice() as typeof data);
    } finally {
      buffer.free();
    }
  };
}
