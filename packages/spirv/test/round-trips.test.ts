import {
  AddressingModel,
  Decoration,
  disassemble,
  FPFastMathMode,
  MalformedModuleError,
  MemoryAccess,
  MemoryModel,
  ModuleBuilder,
  Op,
  OpenClStd,
  readModule,
  readString,
  StorageClass,
  stringWords,
  writeModule,
} from '@ptx2spirv/spirv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { driverTest, runSpirvTool } from '../../../tools/testing/drivers.js';

const word = fc.integer({ min: 0, max: 0xffff_ffff });
const text = fc.string({ unit: 'binary' }).filter((string) => !string.includes('\0'));
const anyModule = fc.record({
  version: fc.constantFrom('1.0', '1.4', '1.6'),
  generator: word,
  bound: word,
  instructions: fc.array(fc.record({ opcode: fc.nat(400), operands: fc.array(fc.oneof(word, fc.nat(8))) })),
});

test('reading what was written gives the same module, from words or from bytes in either order', () => {
  fc.assert(
    fc.property(anyModule, (module) => {
      const words = writeModule(module);
      const bytes = Buffer.from(words.buffer);
      for (const input of [words, bytes, Buffer.from(bytes).swap32()]) expect(readModule(input)).toEqual(module);
    }),
  );
});

test('a string comes back from its words', () => {
  fc.assert(fc.property(text, (string) => readString([1, ...stringWords(string), 2], 1) === string));
});

test.each([
  ['the input does not start with the SPIR-V magic number', Buffer.from('.version 8.0')],
  ['3 bytes are not a whole number of words', new Uint8Array(3)],
  ['the input ends inside the header', Uint32Array.of(0x07230203, 0x10000)],
  ['the instruction at word 5 has a length of zero', Uint32Array.of(0x07230203, 0x10000, 0, 1, 0, 0)],
  ['the input ends inside the instruction at word 5', Uint32Array.of(0x07230203, 0x10000, 0, 1, 0, 0x30000)],
  ['instruction 0, OpNop, has too few or too many operands', Uint32Array.of(0x07230203, 0x10000, 0, 1, 0, 0x20000, 1)],
])('malformed input: %s', (message, input) => {
  expect(() => disassemble(input)).toThrow(new MalformedModuleError(message));
});

test('any words are disassembled, or called malformed', () => {
  fc.assert(
    fc.property(anyModule, ({ instructions, ...header }) => {
      for (const instruction of instructions) {
        try {
          disassemble(writeModule({ ...header, instructions: [instruction] }));
        } catch (error) {
          expect(error).toBeInstanceOf(MalformedModuleError);
        }
      }
    }),
  );
});

/** Every kind of operand, with awkward strings and all classes of float. */
function sampler(): Uint32Array {
  const module = new ModuleBuilder({
    version: '1.4',
    addressingModel: AddressingModel.Physical64,
    memoryModel: MemoryModel.OpenCL,
  });
  const { types, constants } = module;
  for (const bits of fc.sample(fc.bigInt(0n, 2n ** 64n - 1n), 300)) {
    for (const width of [16, 32, 64]) {
      const small = BigInt.asUintN(width, bits) >> BigInt(width / 4);
      for (const pattern of [bits, bits >> 40n, small, ~small]) {
        for (const type of [types.float(width), types.int(width), types.int(width, true)])
          constants.bits(type, pattern);
      }
    }
  }
  for (const special of [0, -0, Infinity, -Infinity, 1e21, 0.1]) constants.float(types.float(32), special);
  const [u64, f32] = [types.int(64), types.float(32)];
  const size = constants.specialization(Op.SpecConstant, u64, [8, 1]);
  constants.specialization(Op.SpecConstantOp, u64, [Op.IAdd, size, size]);
  const { body, parameters, entry } = module.function(types.void(), [
    types.pointer(StorageClass.CrossWorkgroup, f32),
    u64,
  ]);
  const loaded = body.value(Op.Load, f32, [parameters[0], MemoryAccess.Volatile | MemoryAccess.Aligned, 4]);
  const root = body.value(Op.ExtInst, f32, [module.instructionSet('OpenCL.std'), OpenClStd.sqrt, loaded]);
  module.decorate(root, Decoration.FPFastMathMode, [FPFastMathMode.NotNaN | FPFastMathMode.NSZ]);
  for (const name of ['"\n OpNop ; \\', '7', 'u64', 'u64', '', ...fc.sample(text, 50)]) {
    module.name(body.value(Op.FNegate, f32, [root]), name);
  }
  body.statement(Op.Switch, [parameters[1], entry, 1, 2, entry, 3, 0, entry]);
  return module.finish().words;
}

driverTest('spirv-as takes the disassembly back to the same words', () => {
  const words = sampler();
  const assemble = (source: string, ...options: string[]) =>
    readModule(runSpirvTool('spirv-as', ['--target-env', 'spv1.4', '-o', '-', ...options], source));
  const numeric = disassemble(words, { numericIds: true });
  expect(assemble(numeric, '--preserve-numeric-ids').instructions).toEqual(readModule(words).instructions);
  // Left to number the ids itself, the assembler must find the same module under the readable names.
  expect(assemble(disassemble(words))).toEqual(assemble(numeric));
});
