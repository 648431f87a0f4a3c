// Operands, initialisers and constant expressions, as written.

import type { Span } from '../span.js';

/** An exact integer: a `number` whenever it is a safe integer, and a `bigint` only beyond that. */
export type Integer = number | bigint;

/** An identifier, the sink `_`, or a section's name such as `.debug_str`. */
export interface Name extends Span {
  readonly kind: 'name';
  readonly name: string;
}

/** An integer literal in any base, or `WARP_SZ`. It is never negative. */
export interface IntegerLiteral extends Span {
  readonly kind: 'integer';
  readonly value: Integer;
  /** Whether it has the suffix `U`, or is too large for `.s64`. */
  readonly unsigned: boolean;
}

/** A floating-point literal. Only the `0f` notation is 32 bits wide. */
export interface FloatLiteral extends Span {
  readonly kind: 'float';
  readonly width: 32 | 64;
  /** The IEEE 754 encoding at that width, which keeps the payload of a NaN. */
  readonly bits: Integer;
}

/** `%tid.x`, `colour.r`, `%r1.b0` or `[address].unified`. */
export interface SelectExpression extends Span {
  readonly kind: 'select';
  readonly base: Name | AddressExpression;
  /** Without its dot. */
  readonly selector: string;
}

/** `array[index]`. */
export interface IndexExpression extends Span {
  readonly kind: 'index';
  readonly base: Name;
  readonly index: Expression;
}

/** `base+offset`. All that follows the `+` is the offset, so `a+1<<2` is four bytes past `a`. */
export interface OffsetExpression extends Span {
  readonly kind: 'offset';
  readonly base: Name | ApplyExpression;
  readonly offset: Expression;
}

/** `%r|%p`: two results of one instruction. */
export interface PairExpression extends Span {
  readonly kind: 'pair';
  readonly elements: readonly [Expression, Name];
}

/** `generic(name)` or `0xFF00(address)`, in an initialiser. */
export interface ApplyExpression extends Span {
  readonly kind: 'apply';
  readonly operator: Name | IntegerLiteral;
  readonly operand: Expression;
}

/** The prefix operators, casts among them. */
export type UnaryOperator = '+' | '-' | '!' | '~' | '(.s64)' | '(.u64)';

/** `-1`, `!%p` or `(.u64)x`. */
export interface UnaryExpression extends Span {
  readonly kind: 'unary';
  readonly operator: UnaryOperator;
  readonly operand: Expression;
}

/** The infix operators, which are those of C. */
// biome-ignore format: one line for each level of precedence
export type BinaryOperator =
  | '*' | '/' | '%'
  | '+' | '-'
  | '<<' | '>>'
  | '<' | '>' | '<=' | '>='
  | '==' | '!='
  | '&' | '^' | '|' | '&&' | '||';

/**
 * A run of operators applied strictly from left to right: `a * b + c` is one node, and `a + b * c` is two.
 * A long sum is thus wide rather than deep, so a tree can be walked recursively.
 */
export interface BinaryExpression extends Span {
  readonly kind: 'binary';
  /** One more than there are operators. */
  readonly operands: readonly Expression[];
  readonly operators: readonly BinaryOperator[];
}

/** `condition ? whenTrue : whenFalse`. */
export interface ConditionalExpression extends Span {
  readonly kind: 'conditional';
  readonly condition: Expression;
  readonly whenTrue: Expression;
  readonly whenFalse: Expression;
}

/** `(a, b)`: the results or arguments of a call or, with one element, an expression in brackets. */
export interface ListExpression extends Span {
  readonly kind: 'list';
  readonly elements: readonly Expression[];
}

/** `{a, b}`: a vector operand, or the initialiser of an array or vector. */
export interface VectorExpression extends Span {
  readonly kind: 'vector';
  readonly elements: readonly Expression[];
}

/** `[base+offset]`, or with more elements `[texture, sampler, {x, y}]`. */
export interface AddressExpression extends Span {
  readonly kind: 'address';
  readonly elements: readonly Expression[];
}

/** `filter_mode = nearest`, in the initialiser of a texture, sampler or surface. */
export interface FieldExpression extends Span {
  readonly kind: 'field';
  readonly name: Name;
  readonly value: Expression;
}

/** Any operand, initialiser or constant expression. */
export type Expression =
  | Name
  | IntegerLiteral
  | FloatLiteral
  | SelectExpression
  | IndexExpression
  | OffsetExpression
  | PairExpression
  | ApplyExpression
  | UnaryExpression
  | BinaryExpression
  | ConditionalExpression
  | ListExpression
  | VectorExpression
  | AddressExpression
  | FieldExpression;
