// Declarations of variables and functions, as written. Names of types, spaces and directives have no dot.

import type { Span } from '../span.js';
import type { Expression, IntegerLiteral, Name } from './expressions.js';
import type { Block, Pragma } from './statements.js';

/** Where a variable lives. */
export type StateSpace = 'reg' | 'const' | 'global' | 'local' | 'param' | 'shared' | 'tex';

/** Who outside the module sees a name. */
export type Linkage = 'extern' | 'visible' | 'weak' | 'common';

/** The types that a register or variable can be declared with. */
// biome-ignore format: one line for each family
export type DeclaredType =
  | 'pred'
  | 'b8' | 'b16' | 'b32' | 'b64' | 'b128'
  | 'u8' | 'u16' | 'u32' | 'u64'
  | 's8' | 's16' | 's32' | 's64'
  | 'f16' | 'f16x2' | 'f32' | 'f64'
  | 'texref' | 'samplerref' | 'surfref';

/** One entry of `.attribute(...)`: `.managed` or `.unified(1, 2)`. */
export interface Attribute extends Span {
  readonly kind: 'attribute';
  readonly name: string;
  readonly values: readonly IntegerLiteral[];
}

/** `.ptr .global .align 16`, on a kernel's parameter. */
export interface PointerAttribute extends Span {
  readonly kind: 'pointer';
  readonly space: StateSpace | undefined;
  readonly alignment: IntegerLiteral | undefined;
}

/** One name of a declaration: `x`, `%r<9>`, `table[4][4]` or `y = 1`. */
export interface Declarator extends Span {
  readonly kind: 'declarator';
  readonly name: Name;
  /** The 9 of `%r<9>`. */
  readonly count: IntegerLiteral | undefined;
  /** `undefined` stands for `[]`. */
  readonly dimensions: readonly (IntegerLiteral | undefined)[];
  readonly initializer: Expression | undefined;
}

/** A declaration of registers or variables. As a parameter, it has exactly one declarator. */
export interface VariableDeclaration extends Span {
  readonly kind: 'variables';
  readonly linkage: Linkage | undefined;
  readonly space: StateSpace;
  /** The 2 of `.const[2]`, in early versions of PTX. */
  readonly bank: IntegerLiteral | undefined;
  readonly attributes: readonly Attribute[];
  readonly alignment: IntegerLiteral | undefined;
  /** The 4 of `.v4`, and 1 for a scalar. */
  readonly vectorLength: number;
  readonly type: DeclaredType;
  readonly pointer: PointerAttribute | undefined;
  readonly declarators: readonly Declarator[];
}

/** A directive between a function's parameters and its body, such as `.maxntid 16, 16` or `.noreturn`. */
export interface FunctionDirective extends Span {
  readonly kind: 'functionDirective';
  readonly name: string;
  readonly values: readonly IntegerLiteral[];
}

/** What a function and a call prototype have in common. A list that is left out is empty. */
export interface SignatureSyntax {
  readonly results: readonly VariableDeclaration[];
  readonly name: Name;
  readonly parameters: readonly VariableDeclaration[];
  readonly directives: readonly (FunctionDirective | Pragma)[];
}

/** An `.entry` or a `.func`, with or without a body. */
export interface FunctionDeclaration extends Span, SignatureSyntax {
  readonly kind: 'function';
  readonly linkage: Linkage | undefined;
  readonly isKernel: boolean;
  readonly attributes: readonly Attribute[];
  readonly body: Block | undefined;
}

/** `.alias name, target;` */
export interface AliasDirective extends Span {
  readonly kind: 'alias';
  readonly name: Name;
  readonly target: Name;
}
