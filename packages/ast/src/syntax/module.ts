// A module and the directives of its outermost scope, as written.

import type { Span } from '../span.js';
import type {
  AliasDirective,
  Attribute,
  Declarator,
  DeclaredType,
  FunctionDeclaration,
  FunctionDirective,
  PointerAttribute,
  VariableDeclaration,
} from './declarations.js';
import type { Expression, IntegerLiteral, Name } from './expressions.js';
import type { Guard, LabelStatement, Pragma, Statement, Unparsed } from './statements.js';

/** `.version 8.7` */
export interface VersionDirective extends Span {
  readonly kind: 'version';
  readonly major: number;
  readonly minor: number;
}

/** `.target sm_90, debug` */
export interface TargetDirective extends Span {
  readonly kind: 'target';
  readonly names: readonly Name[];
}

/** `.address_size 64` */
export interface AddressSizeDirective extends Span {
  readonly kind: 'addressSize';
  readonly bits: number;
}

/** `.file 1 "main.cu"`, perhaps with a time and a size. */
export interface FileDirective extends Span {
  readonly kind: 'file';
  readonly index: number;
  /** As written, without the quotes. */
  readonly path: string;
  /** The time of last change and the size in bytes, as far as they are given. */
  readonly details: readonly IntegerLiteral[];
}

/** Data in a section, such as `.b8 1, 17` or `.b32 end-start`. Successive lines of numbers of one type are one node. */
export interface SectionData extends Span {
  readonly kind: 'data';
  readonly type: DeclaredType;
  readonly values: readonly Expression[];
}

/** `.section .debug_info { ... }` */
export interface Section extends Span {
  readonly kind: 'section';
  readonly name: Name;
  readonly contents: readonly (SectionData | LabelStatement | Unparsed)[];
}

/** An `@@DWARF` line of early compilers. */
export interface DwarfLine extends Span {
  readonly kind: 'dwarf';
  /** The rest of the line. */
  readonly text: string;
}

/** Anything that the outermost scope can hold. */
export type ModuleItem =
  | VersionDirective
  | TargetDirective
  | AddressSizeDirective
  | FileDirective
  | Section
  | DwarfLine
  | Pragma
  | VariableDeclaration
  | FunctionDeclaration
  | AliasDirective
  | Unparsed;

/** The root of a syntax tree. */
export interface Module extends Span {
  readonly kind: 'module';
  readonly items: readonly ModuleItem[];
}

/** Any node of a syntax tree. */
export type SyntaxNode =
  | Module
  | ModuleItem
  | Statement
  | Expression
  | Guard
  | Declarator
  | Attribute
  | PointerAttribute
  | FunctionDirective
  | SectionData;
