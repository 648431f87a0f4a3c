// Launches a kernel on typed arrays. Usage: node launch.js [DEVICE]
import { readFileSync } from 'node:fs';
import { openDevice } from '@ptx2spirv/runtime';

const count = 1000;
const blockSize = 128;

// With no selector this takes the best device there is, down to the interpreter.
const device = openDevice(process.argv[2]);
try {
  const module = device.load(readFileSync(new URL('saxpy/saxpy.ptx', import.meta.url)));
  const x = device.allocate(Float32Array.from({ length: count }, (_, index) => index));
  const y = device.allocate(new Float32Array(count).fill(1));
  module.launch({
    kernel: 'saxpy',
    grid: [Math.ceil(count / blockSize)],
    block: [blockSize],
    args: [{ s32: count }, { f32: 2.5 }, x, y],
  });
  const result = y.read(new Float32Array(count));
  console.log(`y[1] = ${result[1]}, y[${count - 1}] = ${result[count - 1]}`);
} finally {
  device.close();
}
