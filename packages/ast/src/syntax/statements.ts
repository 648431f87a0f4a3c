// What a function's body holds, as written.

import type { Span } from '../span.js';
import type {
  AliasDirective,
  Declarator,
  FunctionDeclaration,
  SignatureSyntax,
  VariableDeclaration,
} from './declarations.js';
import type { Expression, Name } from './expressions.js';
import type { TargetDirective } from './module.js';

/** `@%p` or `@!%p`. */
export interface Guard extends Span {
  readonly kind: 'guard';
  readonly negated: boolean;
  readonly predicate: Name;
}

/** An instruction. Its span runs from the opcode to the semicolon, and leaves out the guard. */
export interface Instruction extends Span {
  readonly kind: 'instruction';
  readonly guard: Guard | undefined;
  /** The opcode and modifiers with no white space between them: `ld.shared::cta.u32`. */
  readonly mnemonic: string;
  /** The mnemonic up to its first dot: `ld`. */
  readonly opcode: string;
  /** The rest, without dots: `['shared::cta', 'u32']`. */
  readonly modifiers: readonly string[];
  readonly operands: readonly Expression[];
}

/** `name:` */
export interface LabelStatement extends Span {
  readonly kind: 'label';
  readonly name: Name;
}

/** Statements in braces, which are a scope. */
export interface Block extends Span {
  readonly kind: 'block';
  readonly statements: readonly Statement[];
}

/** `.pragma "nounroll";` */
export interface Pragma extends Span {
  readonly kind: 'pragma';
  /** As written, without the quotes. */
  readonly strings: readonly string[];
}

/** A place in the program that the PTX was compiled from. */
export interface SourcePosition {
  /** The number that a `.file` directive gives the file. */
  readonly file: number;
  readonly line: number;
  readonly column: number;
}

/** `.loc 1 20 3`, perhaps with `function_name` and `inlined_at`. */
export interface LocDirective extends Span, SourcePosition {
  readonly kind: 'loc';
  /** A label of `.debug_str`, perhaps plus an offset. */
  readonly functionName: Expression | undefined;
  readonly inlinedAt: SourcePosition | undefined;
}

/** `label: .branchtargets a, b<4>;` or `label: .calltargets f, g;` */
export interface TargetsDirective extends Span {
  readonly kind: 'branchTargets' | 'callTargets';
  readonly label: Name;
  readonly targets: readonly Declarator[];
}

/** `label: .callprototype (.param .b32 _) _ (.param .b32 _);` */
export interface CallPrototypeDirective extends Span, SignatureSyntax {
  readonly kind: 'callPrototype';
  readonly label: Name;
}

/** Text that could not be parsed. It appears only in a tree that came with errors. */
export interface Unparsed extends Span {
  readonly kind: 'unparsed';
  /** The names that it may have been meant to declare, so that their uses need not be reported as well. */
  readonly names: readonly string[];
  /** The body that follows, if the text was the head of a function. */
  readonly body: Block | undefined;
}

/** Anything that a block can hold. */
export type Statement =
  | Instruction
  | LabelStatement
  | Block
  | VariableDeclaration
  | FunctionDeclaration
  | AliasDirective
  | Pragma
  | LocDirective
  | TargetDirective
  | TargetsDirective
  | CallPrototypeDirective
  | Unparsed;
