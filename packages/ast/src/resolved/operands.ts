// Operands with their names resolved and their constant expressions evaluated. They have no spans: an operand's
// place is that of the same index in the instruction's syntax. Whether one suits its instruction is not yet known.

import type { Integer } from '../syntax/expressions.js';
import type { DeclaredSymbol, RegisterSymbol, VariableSymbol } from './symbols.js';

/** The value of an integer expression: in the range of `.u64` if `unsigned`, and otherwise of `.s64`. */
export interface IntegerConstant {
  readonly kind: 'integer';
  readonly value: Integer;
  readonly unsigned: boolean;
}

/** The value of a floating-point expression. Only a `0f` literal is 32 bits wide. */
export interface FloatConstant {
  readonly kind: 'float';
  readonly width: 32 | 64;
  /** The IEEE 754 encoding at that width. {@link floatValue} gives the number. */
  readonly bits: Integer;
}

/** `colour.x` or `%r1.b0`. */
export interface SelectedOperand {
  readonly kind: 'selected';
  readonly register: RegisterSymbol;
  /** Without its dot. */
  readonly selector: string;
  /** The element's index if the register is a vector. Otherwise the selector is the instruction's to check. */
  readonly element: number | undefined;
}

/** `%laneid` or `%tid.x`. The name is known to exist; the selector has not been checked. */
export interface SpecialOperand {
  readonly kind: 'special';
  /** With its `%`. */
  readonly name: string;
  readonly selector: string | undefined;
}

/** `_`, for a result that is not wanted. */
export interface SinkOperand {
  readonly kind: 'sink';
}

/** `!%p`, or the `-%r1.h0` of `vmad`. */
export interface NegatedOperand {
  readonly kind: 'negated';
  readonly operator: '!' | '-';
  readonly operand: RegisterSymbol | SelectedOperand | SpecialOperand;
}

/** `name+4`, outside square brackets. */
export interface DisplacedOperand {
  readonly kind: 'displaced';
  readonly base: RegisterSymbol | VariableSymbol | SpecialOperand;
  readonly offset: Integer;
}

/** `[base+offset]`, `[offset]`, or `[base, sampler, {x, y}]`. */
export interface AddressOperand {
  readonly kind: 'address';
  readonly base: RegisterSymbol | VariableSymbol | SpecialOperand | undefined;
  /** In bytes, in the range of `.s64`. */
  readonly offset: Integer;
  /** What follows the first comma: the sampler and coordinates of a texture, surface or tensor. */
  readonly rest: readonly ResolvedOperand[];
  /** Whether `.unified` follows. */
  readonly unified: boolean;
}

/** `array[3]` or `array[%r1+1]`: the place `offset + index * stride` bytes into the variable. */
export interface ElementOperand {
  readonly kind: 'element';
  readonly variable: VariableSymbol;
  readonly index: RegisterSymbol | undefined;
  readonly stride: number;
  readonly offset: Integer;
}

/** `{a, b}` is a `vector`, `(a, b)` in a call is a `list`, and `a|b` is a `pair`. */
export interface GroupOperand {
  readonly kind: 'vector' | 'list' | 'pair';
  readonly elements: readonly ResolvedOperand[];
}

/** Any operand. A plain name is simply its symbol. */
export type ResolvedOperand =
  | DeclaredSymbol
  | IntegerConstant
  | FloatConstant
  | SelectedOperand
  | SpecialOperand
  | SinkOperand
  | NegatedOperand
  | DisplacedOperand
  | AddressOperand
  | ElementOperand
  | GroupOperand;
