import { Interpreter, type Launch } from '@ptx2spirv/interpreter';
import { readModule, verifyModule } from '@ptx2spirv/ir';

/**
 * Runs a kernel whose body starts with %out (the buffer), %thread and %slot (the thread's word of the buffer).
 * ` | ` parts lines.
 */
export function run(body: string, launch: Partial<Launch> = {}, declarations = '') {
  const text = `${declarations}
    kernel @main {
      parameter name=out type=i64 bytes=8 alignment=8
    entry:
      %out: i64 = argument[parameter=0 offset=0]
      %thread: i32 = system[threadIndex]
      %offset: i32 = multiply %thread, i32 4
      %wideOffset: i64 = zeroExtend %offset
      %slot: i64 = add %out, %wideOffset
      ${body}
    }`;
  const module = readModule(text.replaceAll(' | ', '\n'));
  verifyModule(module);
  const interpreter = new Interpreter();
  const block = launch.block ?? [32];
  const out = interpreter.allocate(4 * block.reduce((product, size) => product * size), 'out');
  const result = interpreter.load(module).launch({ kernel: 'main', grid: [1], block, args: [out.address], ...launch });
  return { ...result, out: [...new Int32Array(out.bytes.buffer)] };
}

/** Stores a value in the thread's word, and returns. */
export const give = (value: string) => `store[space=global element=i32] %slot, ${value} | return`;

export const each = (count: number, valueOf: (thread: number) => number) =>
  Array.from({ length: count }, (_, thread) => valueOf(thread));
