// Reads the words of one line of the text form.

import { type ResultType, type Type, widthOf } from '../types.js';
import type { Attributes } from './notation.js';

const TOKEN: RegExp = /"(?:[^"\\]|\\.)*"|\/\/.*|->|[\w.%$+-]+|\S/g;

/** A place in one line. Whatever is not as expected throws a `SyntaxError` that names the line. */
export class LineReader {
  /** The number after `; line`, or 0. */
  readonly sourceLine: number = 0;
  private readonly number: number;
  private readonly tokens: string[];
  private position: number = 0;

  constructor(text: string, number: number) {
    this.number = number;
    this.tokens = (text.match(TOKEN) ?? []).filter((token) => !token.startsWith('//'));
    if (this.tokens.at(-3) === ';' && this.tokens.at(-2) === 'line') {
      this.sourceLine = Number(this.tokens.splice(-3)[2]);
    }
  }

  /** The token that is this far ahead; empty past the end. */
  peek(ahead: number = 0): string {
    return this.tokens[this.position + ahead] ?? '';
  }

  /** Moves past the next token if it is this one. */
  accept(token: string): boolean {
    if (this.peek() !== token) return false;
    this.position++;
    return true;
  }

  expect(token: string): void {
    if (!this.accept(token)) this.failExpecting(token === '' ? 'the end of the line' : `\`${token}\``);
  }

  /** A bare word, or the contents of a quoted one. */
  word(): string {
    const token = this.peek();
    if (!/^(?:".|[\w.%$+-])/.test(token)) this.failExpecting('a name or a number');
    this.position++;
    return token.startsWith('"') ? (JSON.parse(token) as string) : token;
  }

  /** A word, or the whole number that it spells. */
  scalar(): string | number {
    return /^-?\d+$/.test(this.peek()) ? Number(this.word()) : this.word();
  }

  /** What the next word names among these. */
  lookUp<Found>(known: ReadonlyMap<string, Found>, what: string): Found {
    const name = this.word();
    return known.get(name) ?? this.fail(`there is no ${what} named ${name}`);
  }

  type(): Type {
    if (!(widthOf(this.peek() as ResultType) > 0)) this.failExpecting('a type');
    return this.word() as Type;
  }

  /** Items with commas between them, up to and past a closing token. */
  list<Item>(closing: string, readItem: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.accept(closing)) {
      if (items.length > 0) this.expect(',');
      items.push(readItem());
    }
    return items;
  }

  /** Attributes, for as long as a word follows. Those named in `required` must be among them. */
  attributes(...required: string[]): Attributes {
    const attributes: Attributes = {};
    while (/^[a-z]/.test(this.peek())) {
      const key = this.word();
      if (!this.accept('=')) attributes[key] = true;
      else attributes[key] = this.accept('(') ? this.list(')', () => Number(this.word())) : this.scalar();
    }
    for (const key of required) if (!(key in attributes)) this.fail(`\`${key}\` is missing`);
    return attributes;
  }

  failExpecting(what: string): never {
    return this.fail(`expected ${what}, not ${this.peek() === '' ? 'the end of the line' : `\`${this.peek()}\``}`);
  }

  fail(message: string): never {
    throw new SyntaxError(`line ${this.number} of the IR: ${message}`);
  }
}
