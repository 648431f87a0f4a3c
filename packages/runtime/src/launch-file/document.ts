// A launch file as JSON with places, so that each complaint can name its key, line and column.
import { readFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { RuntimeError, type RuntimeErrorCode } from '../errors.js';

export type KeyPath = readonly (string | number)[];

const RESERVED_KEYS: readonly string[] = ['__proto__', 'constructor', 'prototype'];

/** Node's message without its code in front, and without the call and the path behind. */
function reasonOf(error: unknown): string {
  return (error as Error).message.replace(/^\w+: /, '').replace(/, \w+(?: '.*')?$/s, '');
}

export class LaunchDocument {
  readonly value: unknown;
  readonly #path: string;
  readonly #text: string;
  readonly #root: Node;

  constructor(path: string) {
    this.#path = path;
    try {
      this.#text = new TextDecoder().decode(readFileSync(path));
    } catch (error) {
      throw new RuntimeError('no-file', `cannot read ${path}: ${reasonOf(error)}`);
    }
    try {
      this.#root = this.#parse();
      this.#refuseLostKeys();
      this.value = getNodeValue(this.#root);
    } catch (error) {
      throw error instanceof RangeError ? this.#errorAt(0, 'the JSON is nested too deeply') : error;
    }
  }

  /** An error about a key, placed at its value or, if it has none, at the nearest one round it. */
  error(keys: KeyPath, complaint: string, code: RuntimeErrorCode = 'invalid'): RuntimeError {
    const nodes = keys.map((_, index) => findNodeAtLocation(this.#root, keys.slice(0, index + 1)));
    const node = nodes.findLast((each) => each !== undefined) ?? this.#root;
    const name = keys
      .map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`))
      .join('')
      .slice(1);
    const offset = node.parent?.type === 'property' ? node.parent.offset : node.offset;
    return this.#errorAt(offset, `${name || 'the launch file'} ${complaint}`, code);
  }

  /** Where a path in the file leads. */
  resolve(file: string): string {
    return isAbsolute(file) ? file : join(dirname(this.#path), file);
  }

  read(keys: KeyPath, file: string): Uint8Array {
    try {
      return readFileSync(this.resolve(file));
    } catch (error) {
      throw this.error(keys, `names ${this.resolve(file)}, which cannot be read: ${reasonOf(error)}`, 'no-file');
    }
  }

  #parse(): Node {
    const errors: ParseError[] = [];
    const root = parseTree(this.#text, errors, { allowTrailingComma: true });
    if (errors.length === 0) return root!;
    if (/^\s*\.version\s/m.test(this.#text)) throw this.#errorAt(0, 'this is PTX; give a launch file that names it');
    const problem = printParseErrorCode(errors[0].error)
      .replaceAll(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw this.#errorAt(errors[0].offset, `a launch file is JSON in UTF-8, and this is not: ${problem}`);
  }

  /** The schema never sees the first value of a repeated key, nor a key that JavaScript's objects keep for themselves. */
  #refuseLostKeys(): void {
    const nodes = [this.#root];
    for (const node of nodes) {
      const seen = new Set<string>();
      for (const child of node.children ?? []) {
        nodes.push(child);
        if (child.type !== 'property') continue;
        const key: string = child.children![0].value;
        if (seen.has(key)) throw this.#errorAt(child.offset, `the key ${key} is given twice`);
        if (RESERVED_KEYS.includes(key)) throw this.#errorAt(child.offset, `${key} cannot be a key in a launch file`);
        seen.add(key);
      }
    }
  }

  #errorAt(offset: number, message: string, code: RuntimeErrorCode = 'invalid'): RuntimeError {
    const lines = this.#text.slice(0, offset).split(/\r\n?|\n/);
    const place = { file: this.#path, line: lines.length, column: lines[lines.length - 1].length + 1 };
    return new RuntimeError(code, message, { place });
  }
}
