// The physical layout of a module (SPIR-V 2.3): writing it and reading it back.

import { versionText, versionWord } from '../grammar/grammar.js';
import { Section } from './section.js';

const MAGIC: number = 0x07230203;
const HEADER_WORDS: number = 5;

/** One instruction. Its operands are all the words after the first, the result type and the result among them. */
export interface Instruction {
  readonly opcode: number;
  readonly operands: readonly number[];
}

/** The header of a module. */
export interface ModuleHeader {
  /** Such as `1.4`. */
  readonly version: string;
  /** The registered number of the tool that made the module, or 0. */
  readonly generator: number;
  /** Every id is less than this. */
  readonly bound: number;
}

/** A module as data. */
export interface Module extends ModuleHeader {
  readonly instructions: readonly Instruction[];
}

/** The input is not a SPIR-V module. */
export class MalformedModuleError extends Error {
  override readonly name: string = 'MalformedModuleError';
}

/** Puts a header in front of encoded instructions. */
export function joinModule({ version, generator, bound }: ModuleHeader, parts: readonly Uint32Array[]): Uint32Array {
  const words = new Uint32Array(parts.reduce((length, part) => length + part.length, HEADER_WORDS));
  words.set([MAGIC, versionWord(version), generator, bound]);
  let at = HEADER_WORDS;
  for (const part of parts) {
    words.set(part, at);
    at += part.length;
  }
  return words;
}

/** Encodes a module. */
export function writeModule(module: Module): Uint32Array {
  const section = new Section();
  for (const { opcode, operands } of module.instructions) section.add(opcode, 0, 0, operands);
  return joinModule(module, [section.words]);
}

function wordsOfFile(bytes: Uint8Array): Uint32Array {
  if (bytes.length % 4 !== 0) throw new MalformedModuleError(`${bytes.length} bytes are not a whole number of words`);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const littleEndian = bytes[0] === (MAGIC & 0xff);
  return Uint32Array.from({ length: bytes.length / 4 }, (_, index) => view.getUint32(index * 4, littleEndian));
}

/** Decodes words, or a file's bytes in either order. Throws a {@link MalformedModuleError} if they are no module. */
export function readModule(input: Uint32Array | Uint8Array): Module {
  const words = input instanceof Uint32Array ? input : wordsOfFile(input);
  if (words[0] !== MAGIC) throw new MalformedModuleError('the input does not start with the SPIR-V magic number');
  if (words.length < HEADER_WORDS) throw new MalformedModuleError('the input ends inside the header');
  const instructions: Instruction[] = [];
  for (let at = HEADER_WORDS; at < words.length; ) {
    const end = at + (words[at] >>> 16);
    if (end === at) throw new MalformedModuleError(`the instruction at word ${at} has a length of zero`);
    if (end > words.length) throw new MalformedModuleError(`the input ends inside the instruction at word ${at}`);
    instructions.push({ opcode: words[at] & 0xffff, operands: Array.from(words.subarray(at + 1, end)) });
    at = end;
  }
  return { version: versionText(words[1]), generator: words[2], bound: words[3], instructions };
}
