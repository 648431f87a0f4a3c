// Random PTX programs that end and have no races by construction, so that every correct way to run one
// leaves the same bytes in its buffer.

import fc from 'fast-check';
import { COLLECTIVE_STATEMENTS, ROW_BYTES, SUMS_BYTES } from './collective-statements.js';
import { NESTING_STATEMENTS, TRANSFER_STATEMENTS } from './control-statements.js';
import { OWN_BYTES, ownAddress, THREAD_STATEMENTS } from './thread-statements.js';
import { type Company, type Program, type Statement, type StatementWriter, Writer } from './writer.js';

const WRITERS: Readonly<Record<string, StatementWriter>> = {
  ...THREAD_STATEMENTS,
  ...NESTING_STATEMENTS,
  ...TRANSFER_STATEMENTS,
  ...COLLECTIVE_STATEMENTS,
};

/** These force slow forms or hide others, so few programs have them. */
const RARE_KINDS: readonly string[] = ['twoSites', 'namedBarrier', 'lock', 'recursion', 'indirect', 'stack'];

const BLOCK_COUNT: number = 2;

function statements(depth: number): fc.Arbitrary<Statement[]> {
  const picks = fc.array(fc.noBias(fc.nat(2 ** 20)), { minLength: 6, maxLength: 6 });
  const kindOf = (writers: object): fc.Arbitrary<string> => fc.noBias(fc.constantFrom(...Object.keys(writers)));
  const plain = [
    THREAD_STATEMENTS,
    THREAD_STATEMENTS,
    TRANSFER_STATEMENTS,
    { warp: 0, barrier: 0 },
    COLLECTIVE_STATEMENTS,
  ].map((writers) => fc.record({ kind: kindOf(writers), picks, parts: fc.constant([]) }));
  if (depth === 0) return fc.array(fc.oneof(...plain), { maxLength: 4 });
  const inner = statements(depth - 1);
  const nesting = fc.record({ kind: kindOf(NESTING_STATEMENTS), picks, parts: fc.tuple(inner, inner) });
  return fc.array(fc.oneof(...plain, nesting, nesting), { maxLength: 4 + depth });
}

function someKinds(): fc.Arbitrary<string[]> {
  const names = Object.keys(WRITERS);
  const chances = names.map((name) => (RARE_KINDS.includes(name) ? 2 : name === 'exit' ? 5 : 8));
  return fc
    .tuple(...names.map(() => fc.noBias(fc.nat(9))))
    .map((draws) => names.filter((_, index) => draws[index] >= 10 - chances[index]));
}

/** A program as PTX, with its launch. */
export interface RandomProgram {
  readonly ptx: string;
  readonly grid: readonly number[];
  readonly block: readonly number[];
  /** What the buffer that is its one argument starts with. */
  readonly input: Uint32Array;
}

export const anyProgram: fc.Arbitrary<RandomProgram> = fc
  .record<Program>({
    kinds: someKinds(),
    block: fc.constantFrom([64, 1, 1], [32, 1, 1], [40, 1, 1], [128, 1, 1], [6, 4, 3]),
    body: fc.tuple(statements(3), statements(2), statements(1)).map((lists) => lists.flat()),
    functions: fc.array(
      fc.record({ company: fc.constantFrom<Company>('thread', 'thread', 'warp', 'block'), body: statements(2) }),
      { maxLength: 3 },
    ),
  })
  .map((program) => {
    const threads = BLOCK_COUNT * program.block.reduce((product, size) => product * size);
    const ptx = writeProgram(program);
    const input = new Uint32Array((SUMS_BYTES + threads * ROW_BYTES) / 4).map(
      (_, index) => Math.imul(index + 1, 0x9e37_79b1) ^ (index << 7),
    );
    return {
      ptx,
      grid: [BLOCK_COUNT],
      block: program.block,
      input,
      [fc.toStringMethod]: () => `in blocks of ${program.block.join(' x ')}:\n${ptx}`,
    };
  });

function writeProgram(program: Program): string {
  const words = (factor: number): string =>
    `{${Array.from({ length: OWN_BYTES / 4 }, (_, index) => (index + 1) * factor).join(', ')}}`;
  const threads = program.block.reduce((product, size) => product * size);
  const headers = program.functions.map(
    (_, index) => `.func (.param .align 8 .b8 result[8]) f${index}(.param .align 16 .b8 values[48])`,
  );
  return [
    '.version 8.0\n.target sm_90\n.address_size 64',
    `.const .align 16 .u32 constants[] = ${words(0x0123_4567)};`,
    `.global .align 16 .u32 table[] = ${words(0x0fed_cba9)};`,
    `.shared .align 16 .b8 slots[${threads * OWN_BYTES}];`,
    `.shared .u32 blockWords[${threads}], warpWords[${threads}], mutex;`,
    ...headers.map((header) => `${header};`),
    ...headers.map((header, index) => `${header}\n${writeFunction(program, index)}`),
    `.entry main(.param .u64 buffer)\n${writeKernel(program)}\n`,
  ].join('\n');
}

function writeFunction(program: Program, index: number): string {
  const writer = new Writer(program, index, WRITERS);
  const { company, body } = program.functions[index];
  const mask = company === 'block' ? '-1' : writer.keep();
  writer.emit('ld.param.v4.u32 {%r0, %r1, %u, %t}, [values]', 'ld.param.v2.u64 {%own, %far}, [values+16]');
  writer.emit('ld.param.u32 %fuel, [values+32]');
  if (company !== 'block') writer.emit(`ld.param.u32 ${mask}, [values+36]`);
  begin(writer);
  writer.write(body, { company, mask, escapes: company === 'thread' ? ['END'] : [] });
  writer.emit('END:');
  foldWords(writer, 'local');
  writer.emit('mov.b64 {%x0, %x1}, %d0', 'xor.b32 %x0, %x0, %r0', 'xor.b32 %x1, %x1, %r1');
  writer.mix('%x0', '%r2');
  writer.mix('%x1', '%r3');
  writer.emit('st.param.v2.u32 [result], {%x0, %x1}', 'ret');
  return enclose(writer);
}

function writeKernel(program: Program): string {
  const writer = new Writer(program, -1, WRITERS);
  const [x, y] = program.block;
  writer.emit('mov.u32 %t, %tid.x');
  if (y > 1)
    writer.emit(
      'mov.u32 %x0, %tid.y',
      'mov.u32 %x1, %tid.z',
      `mad.lo.u32 %x0, %x1, ${y}, %x0`,
      `mad.lo.u32 %t, %x0, ${x}, %t`,
    );
  writer.emit(
    'mov.u32 %u, %ctaid.x',
    'mov.u32 %fuel, 2',
    'ld.param.u64 %y1, [buffer]',
    `mad.lo.u32 %x0, %u, ${writer.threads}, %t`,
    `mad.wide.u32 %own, %x0, ${ROW_BYTES}, %y1`,
    `add.u64 %own, %own, ${SUMS_BYTES}`,
    'mov.u64 %far, %own',
    'ld.global.v2.u32 {%r0, %r1}, [%own+32]',
  );
  begin(writer);
  fillWords(writer, 'shared');
  if (writer.has('barrier'))
    writer.emit('mov.u32 %x2, blockWords', 'mad.lo.u32 %x2, %t, 4, %x2', 'st.shared.u32 [%x2], %t');
  if (writer.has('lock')) writer.emit('setp.eq.u32 %q, %t, 0', '@%q st.shared.u32 [mutex], 0', 'bar.sync 0');
  writer.write(program.body, { company: 'block', mask: '-1', escapes: [] });
  foldWords(writer, 'shared');
  foldWords(writer, 'local');
  writer.emit('mov.b32 %x0, %f0', 'selp.u32 %x1, 1, 0, %p0');
  writer.mix('%r2', '%x0');
  writer.mix('%r3', '%x1');
  writer.emit('st.global.v4.u32 [%own+32], {%r0, %r1, %r2, %r3}', 'st.global.u64 [%own+48], %d0', 'ret');
  return enclose(writer);
}

/** Derives the rest of the state from %r0 and %r1. */
function begin(writer: Writer): void {
  writer.emit(
    'and.b32 %lane, %t, 31',
    'mul.lo.u32 %r2, %r0, 0x2545f491',
    'add.u32 %r3, %r1, %t',
    'mov.b64 %d0, {%r1, %r2}',
    'mov.f32 %f0, 0f3fc00000',
    'setp.lt.s32 %p0, %r2, 0',
  );
  fillWords(writer, 'local');
}

function fillWords(writer: Writer, space: string): void {
  ownAddress(writer, space);
  writer.emit(`st.${space}.v4.u32 [%y0], {%r0, %r1, %r2, %r3}`, `st.${space}.v4.u32 [%y0+16], {%r3, %t, %r1, %u}`);
}

function foldWords(writer: Writer, space: string): void {
  ownAddress(writer, space);
  for (const offset of [0, 16]) {
    writer.emit(`ld.${space}.v4.u32 {%x0, %x1, %x2, %x3}, [%y0+${offset}]`);
    for (let index = 0; index < 4; index++) writer.mix(`%r${index}`, `%x${index}`);
  }
}

function enclose({ keptCount, lines }: Writer): string {
  const declarations = `  .reg .b32 %r<4>, %x<4>, %k<${keptCount + 1}>, %t, %lane, %u, %fuel;
  .reg .b64 %d0, %y<2>, %own, %far; .reg .b16 %h; .reg .f32 %f0, %g; .reg .pred %p0, %q;
  .local .align 16 .b8 frame[${OWN_BYTES}];`;
  return ['{', declarations, ...lines, '}'].join('\n');
}
