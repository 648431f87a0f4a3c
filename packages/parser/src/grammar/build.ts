// The grammar's actions that are too long for one line. Each kind of node is made in one place, so has one shape.

import type {
  AddressExpression,
  Attribute,
  BinaryExpression,
  BinaryOperator,
  Declarator,
  DeclaredType,
  Expression,
  FileDirective,
  FunctionDeclaration,
  Guard,
  Instruction,
  IntegerLiteral,
  Linkage,
  LocDirective,
  Name,
  PointerAttribute,
  Section,
  SelectExpression,
  SignatureSyntax,
  SourcePosition,
  Span,
  StateSpace,
  UnaryExpression,
  UnaryOperator,
  VariableDeclaration,
  VersionDirective,
} from '@ptx2spirv/ast';

/** The part of an instruction that every use of one spelling shares. */
export type Mnemonic = Pick<Instruction, 'mnemonic' | 'opcode' | 'modifiers'>;

/** What comes before the names in a declaration. */
export type Storage = Pick<
  VariableDeclaration,
  'space' | 'bank' | 'attributes' | 'alignment' | 'vectorLength' | 'type'
>;

/** An `.align` or an `.attribute`, which may stand on either side of the state space. */
export type Qualifier = IntegerLiteral | Attribute[];

export type SectionLine = Section['contents'][number];

export function append<Element>(list: Element[], element: Element): Element[] {
  list.push(element);
  return list;
}

/** `.version 8.10` is not 8.1, so the number is read from the text. Anything but `major.minor` gives version 0.0. */
export function version(source: string, number: Span, start: number): VersionDirective {
  const [, major = 0, minor = 0] = /^(\d+)\.(\d+)$/.exec(source.slice(number.start, number.end)) ?? [];
  return { kind: 'version', start, end: number.end, major: Number(major), minor: Number(minor) };
}

export function file(
  index: IntegerLiteral,
  path: string,
  details: IntegerLiteral[],
  start: number,
  end: number,
): FileDirective {
  return { kind: 'file', start, end, index: Number(index.value), path, details };
}

/** Most of a debug build is lines of one byte each, so lines of numbers of one type become one node. */
export function appendSectionLine(lines: SectionLine[], line: SectionLine): SectionLine[] {
  const last = lines.length > 0 ? lines[lines.length - 1] : undefined;
  if (last?.kind !== 'data' || line.kind !== 'data' || last.type !== line.type) return append(lines, line);
  if (last.values[0].kind !== 'integer' || line.values[0].kind !== 'integer') return append(lines, line);
  for (let index = 0; index < line.values.length; index++) (last.values as Expression[]).push(line.values[index]);
  (last as { end: number }).end = line.end;
  return lines;
}

export function storage(
  before: Qualifier[],
  space: StateSpace,
  bank: IntegerLiteral | undefined,
  after: Qualifier[],
  vectorLength: number,
  type: DeclaredType,
): Storage {
  const attributes: Attribute[] = [];
  let alignment: IntegerLiteral | undefined;
  for (const qualifier of before.concat(after)) {
    if (Array.isArray(qualifier)) for (const attribute of qualifier) attributes.push(attribute);
    else if (alignment === undefined || qualifier.value > alignment.value) alignment = qualifier;
  }
  return { space, bank, attributes, alignment, vectorLength, type };
}

export function variables(
  linkage: Linkage | undefined,
  { space, bank, attributes, alignment, vectorLength, type }: Storage,
  pointer: PointerAttribute | undefined,
  declarators: Declarator[],
  start: number,
  end: number,
): VariableDeclaration {
  return {
    kind: 'variables',
    start,
    end,
    linkage,
    space,
    bank,
    attributes,
    alignment,
    vectorLength,
    type,
    pointer,
    declarators,
  };
}

export function declarator(
  name: Name,
  count: IntegerLiteral | undefined,
  dimensions: Declarator['dimensions'],
  initializer: Expression | undefined,
  end: number,
): Declarator {
  return { kind: 'declarator', start: name.start, end, name, count, dimensions, initializer };
}

export function parameter(
  stored: Storage,
  pointer: PointerAttribute | undefined,
  name: Name,
  dimensions: Declarator['dimensions'],
  start: number,
  end: number,
): VariableDeclaration {
  return variables(undefined, stored, pointer, [declarator(name, undefined, dimensions, undefined, end)], start, end);
}

export function signature(
  results: VariableDeclaration[],
  name: Name,
  parameters: VariableDeclaration[],
  directives: SignatureSyntax['directives'],
): SignatureSyntax {
  return { results, name, parameters, directives };
}

export function deviceFunction(
  linkage: Linkage | undefined,
  attributes: Attribute[],
  head: SignatureSyntax,
  start: number,
  end: number,
): FunctionDeclaration {
  return { kind: 'function', start, end, linkage, isKernel: false, attributes, ...head, body: undefined };
}

export function kernel(
  linkage: Linkage | undefined,
  name: Name,
  parameters: VariableDeclaration[],
  directives: SignatureSyntax['directives'],
  start: number,
  end: number,
): FunctionDeclaration {
  return { ...deviceFunction(linkage, [], signature([], name, parameters, directives), start, end), isKernel: true };
}

export function instruction(
  guard: Guard | undefined,
  { mnemonic, opcode, modifiers }: Mnemonic,
  operands: Expression[],
  start: number,
  end: number,
): Instruction {
  // An array that has grown keeps room for 17 elements; its copy does not.
  return { kind: 'instruction', start, end, guard, mnemonic, opcode, modifiers, operands: operands.slice() };
}

export function loc(
  { file, line, column }: SourcePosition,
  functionName: Expression | undefined,
  inlinedAt: SourcePosition | undefined,
  start: number,
  end: number,
): LocDirective {
  return { kind: 'loc', start, end, file, line, column, functionName, inlinedAt };
}

export function select(base: Name | AddressExpression, selector: string, end: number): SelectExpression {
  return { kind: 'select', start: base.start, end, base, selector };
}

export function unary(operator: UnaryOperator, operand: Expression, start: number): UnaryExpression {
  return { kind: 'unary', start, end: operand.end, operator, operand };
}

/** Extends `left` if it is a run of operators already. Its lists are still the parser's own, so they can grow. */
export function binary(left: Expression, operator: BinaryOperator, right: Expression): BinaryExpression {
  const isRun = left.kind === 'binary';
  const operands = append(isRun ? (left.operands as Expression[]) : [left], right);
  const operators = append(isRun ? (left.operators as BinaryOperator[]) : [], operator);
  return { kind: 'binary', start: left.start, end: right.end, operands, operators };
}
