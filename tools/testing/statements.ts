// Runs PTX statements on rows of operands: one kernel holds them all, and each thread takes one row of each.
import { compileToIr } from '@ptx2spirv/compiler';
import { Interpreter } from '@ptx2spirv/interpreter';
import { type IrModule, verifyModule } from '@ptx2spirv/ir';
import { type LoadOptions, openDevice } from '@ptx2spirv/runtime';

/** Registers are lists such as `a:f32 b:pred`. */
export interface Statement {
  readonly ptx: string;
  readonly inputs: string;
  readonly result: string;
  readonly others?: string;
  /** The bits of the inputs. */
  readonly rows: readonly (readonly bigint[])[];
}

/** Runs the kernel `run`, whose parameter is the address of `memory`, with one block of `BLOCK` threads in `blocks`. */
export type Runner = (ptx: string, memory: BigUint64Array, blocks: number) => void;

const BLOCK: number = 32;
const SLOTS: number = 4;

function registersOf(list: string = ''): { readonly name: string; readonly type: string }[] {
  return Array.from(list.matchAll(/(\w+):(\w+)/g), ([, name, type]) => ({ name, type }));
}

function bitsType(type: string): string {
  return `b${type.endsWith('x2') ? 32 : type.replace(/\D/g, '')}`;
}

function blockFor({ ptx, inputs, result, others }: Statement, offset: number): string {
  const declarations = registersOf(`${inputs} ${result} ${others ?? ''}`).map(
    ({ name, type }) => `.reg .${type} ${name};`,
  );
  const loads = registersOf(inputs).map(({ name, type }, slot) => {
    const place = `[%base+${offset + 8 * slot}]`;
    return type === 'pred'
      ? `ld.global.b64 %flag, ${place}; setp.ne.b64 ${name}, %flag, 0;`
      : `ld.global.${bitsType(type)} ${name}, ${place};`;
  });
  const [{ name, type }] = registersOf(result);
  const place = `[%base+${offset}]`;
  const store =
    type === 'pred'
      ? `selp.b64 %flag, 1, 0, ${name}; st.global.b64 ${place}, %flag;`
      : `st.global.b64 ${place}, 0; st.global.${bitsType(type)} ${place}, ${name};`;
  return `{ ${[...declarations, ...loads].join(' ')}\n${ptx};\n${store} }`;
}

/** The bits of each statement's result, for each of its rows. */
export function runStatements(
  statements: readonly Statement[],
  runner: Runner,
  header: string = '.version 9.0\n.target sm_100a',
): bigint[][] {
  const blocks = Math.ceil(Math.max(1, ...statements.map(({ rows }) => rows.length)) / BLOCK);
  const stride = SLOTS * statements.length;
  const memory = new BigUint64Array(blocks * BLOCK * stride);
  statements.forEach(({ rows }, index) => {
    rows.forEach((row, thread) => memory.set(row, thread * stride + index * SLOTS));
  });
  const ptx = `${header}
.address_size 64
.entry run(.param .u64 memory) {
.reg .b32 %block, %thread; .reg .b64 %base, %flag;
mov.u32 %block, %ctaid.x; mov.u32 %thread, %tid.x; mad.lo.u32 %thread, %block, ${BLOCK}, %thread;
ld.param.u64 %base, [memory]; mad.wide.u32 %base, %thread, ${8 * stride}, %base;
${statements.map((statement, index) => blockFor(statement, 8 * SLOTS * index)).join('\n')}
}`;
  runner(ptx, memory, blocks);
  return statements.map(({ rows }, index) => rows.map((_, thread) => memory[thread * stride + index * SLOTS]));
}

/** Runs on the interpreter, after `change` has had its way with the IR. */
export function onInterpreter(change?: (module: IrModule) => void): Runner {
  return (ptx, memory, blocks) => {
    const { module, diagnostics } = compileToIr(ptx);
    if (module === undefined) throw new Error(diagnostics.map(({ message }) => message).join('\n'));
    change?.(module);
    verifyModule(module);
    const interpreter = new Interpreter();
    const { address, bytes } = interpreter.allocate(memory.byteLength);
    bytes.set(new Uint8Array(memory.buffer));
    const { fault } = interpreter
      .load(module)
      .launch({ kernel: 'run', grid: [blocks], block: [BLOCK], args: [address] });
    if (fault !== undefined) throw new Error(`line ${fault.line}: ${fault.message}`);
    new Uint8Array(memory.buffer).set(bytes);
  };
}

export function onDevice(selector: string, options: LoadOptions = {}): Runner {
  return (ptx, memory, blocks) => {
    const device = openDevice(selector);
    try {
      const buffer = device.allocate(memory);
      device.load(ptx, options).launch({ kernel: 'run', grid: [blocks], block: [BLOCK], args: [buffer] });
      buffer.read(memory);
    } finally {
      device.close();
    }
  };
}
