// Reads inputs, and writes outputs whole or not at all. `-` is standard input or output.
import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { PARSER_LIMITS } from '@ptx2spirv/compiler';
import { EXIT, Failure } from './failure.js';

export const STANDARD_STREAM: string = '-';

/** An input, under the name that messages give it. */
export interface Source {
  readonly path: string;
  readonly bytes: Uint8Array;
}

export type Output = readonly [path: string, contents: string | Uint8Array | Uint32Array];

function fileFailure(verb: string, path: string, error: unknown): Failure {
  const { errno, message } = error as NodeJS.ErrnoException;
  const reason = getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
  return new Failure(EXIT.usage, `cannot ${verb} ${path}: ${reason}`, { code: `cannot-${verb}` });
}

export async function readInput(path: string): Promise<Source> {
  if (sizeOf(path) > PARSER_LIMITS.sourceLength) {
    const message = `${path} is larger than the limit of ${PARSER_LIMITS.sourceLength} bytes`;
    throw new Failure(EXIT.invalid, message, { code: 'too-large' });
  }
  try {
    if (path !== STANDARD_STREAM) return { path, bytes: readFileSync(path) };
    return { path: '<stdin>', bytes: Buffer.concat(await process.stdin.toArray()) };
  } catch (error) {
    throw fileFailure('read', path, error);
  }
}

/** Whether `path` is standard output, a pipe or a device such as `/dev/null`: something to write into, not replace. */
export function isStream(path: string): boolean {
  const stats = statOf(path);
  return path === STANDARD_STREAM || (stats !== undefined && !stats.isFile() && !stats.isDirectory());
}

export function isFolder(path: string): boolean {
  return /[/\\]$/.test(path) || statOf(path)?.isDirectory() === true;
}

export function exists(path: string): boolean {
  return statOf(path)?.isFile() === true;
}

export function isSameFile(a: string, b: string): boolean {
  return exists(a) && exists(b) && realpathSync(a) === realpathSync(b);
}

/** In bytes; 0 if there is no such file. */
export function sizeOf(path: string): number {
  return Number(statOf(path)?.size ?? 0);
}

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export function printOutput(contents: Output[1]): void {
  const { stdout } = process;
  // A reader such as `head` may leave early, and that is no failure of ours.
  if (stdout.listenerCount('error') === 0) {
    stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EPIPE') return;
      process.stderr.write(`ptx2spirv: error: ${fileFailure('write', 'standard output', error).message}\n`);
      process.exit(EXIT.usage);
    });
  }
  stdout.write(
    typeof contents === 'string' ? contents : Buffer.from(contents.buffer, contents.byteOffset, contents.byteLength),
  );
}

export function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Writes every file beside its place first, and moves them in only when all have been written. */
export function writeOutputs(outputs: readonly Output[]): void {
  const moves: { temporary: string; path: string }[] = [];
  let current = '';
  try {
    for (const [given, contents] of outputs) {
      current = given;
      if (given === STANDARD_STREAM) printOutput(contents);
      else if (isStream(given)) writeFileSync(given, contents);
      else if (isFolder(given)) throw new Error('it is a folder');
      else {
        const path = statOf(given) ? realpathSync(given) : given;
        const temporary = join(dirname(path), `.${basename(path)}.${process.pid}`);
        mkdirSync(dirname(path), { recursive: true });
        moves.push({ temporary, path });
        writeFileSync(temporary, contents);
      }
    }
    for (const { temporary, path } of moves) renameSync(temporary, path);
  } catch (error) {
    for (const { temporary } of moves) if (exists(temporary)) rmSync(temporary);
    throw fileFailure('write', current, error);
  }
}
