// Writes a syntax tree as PTX, in one fixed layout. Comments and the spelling of numbers are not in the tree.

import type {
  Attribute,
  Declarator,
  FunctionDeclaration,
  SignatureSyntax,
  VariableDeclaration,
} from '../syntax/declarations.js';
import type { IntegerLiteral } from '../syntax/expressions.js';
import type { Module, SyntaxNode } from '../syntax/module.js';
import type { Instruction, LocDirective, SourcePosition } from '../syntax/statements.js';
import { printExpression, printExpressions } from './print-expression.js';

/** Beyond this, deeper blocks are not indented further, so that the output stays linear in the input. */
const LONGEST_INDENT: number = 16;

/** The PTX for any node. Parsing what is printed for a module with no errors gives the same tree, but for spans. */
export function print(node: SyntaxNode): string {
  return printAt(node, '');
}

/** `indent` is that of the line on which the node starts. */
function printAt(node: SyntaxNode, indent: string): string {
  switch (node.kind) {
    case 'module':
      return printModule(node);
    case 'version':
      return `.version ${node.major}.${node.minor}`;
    case 'target':
      return `.target ${printExpressions(node.names)}`;
    case 'addressSize':
      return `.address_size ${printCount(node.bits)}`;
    case 'file':
      return [`.file ${printCount(node.index)} "${node.path}"`, ...node.details.map(printExpression)].join(', ');
    case 'section':
      return `.section ${node.name.name}\n${printBraces(node.contents, indent)}`;
    case 'data':
      return `.${node.type} ${printExpressions(node.values)}`;
    case 'dwarf':
      return `@@DWARF ${node.text}`;
    case 'pragma':
      return `.pragma ${node.strings.map((text) => `"${text}"`).join(', ')};`;
    case 'alias':
      return `.alias ${node.name.name}, ${node.target.name};`;
    case 'variables':
      return `${printVariables(node)};`;
    case 'declarator':
      return printDeclarator(node);
    case 'attribute':
      return `.${node.name}${node.values.length > 0 ? `(${printExpressions(node.values)})` : ''}`;
    case 'pointer':
      return words('.ptr', dotted(node.space), printAlignment(node.alignment));
    case 'function':
      return printFunction(node);
    case 'functionDirective':
      return words(`.${node.name}`, printExpressions(node.values));
    case 'block':
      return printBraces(node.statements, indent);
    case 'instruction':
      return printInstruction(node);
    case 'guard':
      return `@${node.negated ? '!' : ''}${node.predicate.name}`;
    case 'label':
      return `${node.name.name}:`;
    case 'loc':
      return printLoc(node);
    case 'branchTargets':
    case 'callTargets':
      return `${node.label.name}: .${node.kind.toLowerCase()} ${node.targets.map(printDeclarator).join(', ')};`;
    case 'callPrototype':
      return `${node.label.name}: .callprototype ${printSignature(node, true)};`;
    case 'unparsed':
      return '// not parsed';
    default:
      return printExpression(node);
  }
}

function words(...parts: readonly string[]): string {
  return parts.filter((part) => part !== '').join(' ');
}

function dotted(name: string | undefined): string {
  return name === undefined ? '' : `.${name}`;
}

/** The largest literals round up to 2^64 as numbers, which is no longer a literal. */
function printCount(count: number): string {
  return count < 2 ** 64 ? BigInt(count).toString() : '0xffffffffffffffff';
}

function printModule({ items }: Module): string {
  const isLong = (index: number): boolean => items[index].kind === 'function' || items[index].kind === 'section';
  return items
    .map((item, index) => `${index > 0 && (isLong(index) || isLong(index - 1)) ? '\n' : ''}${print(item)}\n`)
    .join('');
}

function printBraces(lines: readonly SyntaxNode[], indent: string): string {
  const inner = indent.length < LONGEST_INDENT ? `${indent}\t` : indent;
  let text = '{\n';
  for (const line of lines) text += `${line.kind === 'label' ? indent : inner}${printAt(line, inner)}\n`;
  return `${text}${indent}}`;
}

function printAlignment(alignment: IntegerLiteral | undefined): string {
  return alignment === undefined ? '' : `.align ${printExpression(alignment)}`;
}

function printAttributes(attributes: readonly Attribute[]): string {
  return attributes.length === 0 ? '' : `.attribute(${attributes.map(print).join(', ')})`;
}

function printVariables(node: VariableDeclaration): string {
  return words(
    dotted(node.linkage),
    `.${node.space}${node.bank === undefined ? '' : `[${printExpression(node.bank)}]`}`,
    printAttributes(node.attributes),
    printAlignment(node.alignment),
    node.vectorLength > 1 ? `.v${node.vectorLength}` : '',
    `.${node.type}`,
    node.pointer === undefined ? '' : print(node.pointer),
    node.declarators.map(printDeclarator).join(', '),
  );
}

function printDeclarator({ name, count, dimensions, initializer }: Declarator): string {
  const range = count === undefined ? '' : `<${printExpression(count)}>`;
  const extents = dimensions.map((extent) => `[${extent === undefined ? '' : printExpression(extent)}]`).join('');
  return name.name + range + extents + (initializer === undefined ? '' : ` = ${printExpression(initializer)}`);
}

function printSignature({ results, name, parameters, directives }: SignatureSyntax, onOneLine: boolean): string {
  const list = parameters.map(printVariables);
  return words(
    results.length > 0 ? `(${results.map(printVariables).join(', ')})` : '',
    name.name + (onOneLine || list.length === 0 ? `(${list.join(', ')})` : `(\n\t${list.join(',\n\t')}\n)`),
    directives.map(print).join(' '),
  );
}

function printFunction(node: FunctionDeclaration): string {
  const { body } = node;
  const head = words(
    dotted(node.linkage),
    node.isKernel ? '.entry' : '.func',
    printAttributes(node.attributes),
    printSignature(node, body === undefined),
  );
  return body === undefined ? `${head};` : `${head}\n${print(body)}`;
}

function printInstruction({ guard, mnemonic, operands }: Instruction): string {
  return `${words(guard === undefined ? '' : print(guard), mnemonic, printExpressions(operands))};`;
}

function printPosition({ file, line, column }: SourcePosition): string {
  return [file, line, column].map(printCount).join(' ');
}

function printLoc(loc: LocDirective): string {
  const { functionName, inlinedAt } = loc;
  const inlining =
    functionName && inlinedAt
      ? `, function_name ${printExpression(functionName)}, inlined_at ${printPosition(inlinedAt)}`
      : '';
  return `.loc ${printPosition(loc)}${inlining}`;
}
