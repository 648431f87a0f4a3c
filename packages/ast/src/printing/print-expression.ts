// Writes expressions. Brackets are nodes of the tree, so none are added.

import { floatValue } from '../numbers.js';
import type { Expression, FloatLiteral, IntegerLiteral } from '../syntax/expressions.js';

const BRACKETS: Readonly<Record<'list' | 'vector' | 'address', string>> = { list: '()', vector: '{}', address: '[]' };

export function printExpression(expression: Expression): string {
  switch (expression.kind) {
    case 'name':
      return expression.name;
    case 'integer':
      return printInteger(expression, 10);
    case 'float':
      return printFloat(expression);
    case 'select':
      return `${printExpression(expression.base)}.${expression.selector}`;
    case 'index':
      return `${expression.base.name}[${printExpression(expression.index)}]`;
    case 'offset':
      return `${printExpression(expression.base)}+${printExpression(expression.offset)}`;
    case 'pair':
      return `${printExpression(expression.elements[0])}|${expression.elements[1].name}`;
    case 'apply': {
      const { operator, operand } = expression;
      return `${operator.kind === 'name' ? operator.name : printInteger(operator, 16)}(${printExpression(operand)})`;
    }
    case 'unary':
      return expression.operator + printExpression(expression.operand);
    case 'binary': {
      const { operands, operators } = expression;
      let text = printExpression(operands[0]);
      for (let index = 0; index < operators.length; index++)
        text += ` ${operators[index]} ${printExpression(operands[index + 1])}`;
      return text;
    }
    case 'conditional':
      return `${printExpression(expression.condition)} ? ${printExpression(expression.whenTrue)} : ${printExpression(expression.whenFalse)}`;
    case 'field':
      return `${expression.name.name} = ${printExpression(expression.value)}`;
    case 'list':
    case 'vector':
    case 'address': {
      const [open, close] = BRACKETS[expression.kind];
      return open + expression.elements.map(printExpression).join(', ') + close;
    }
  }
}

export function printExpressions(expressions: readonly Expression[]): string {
  return expressions.map(printExpression).join(', ');
}

function printInteger({ value, unsigned }: IntegerLiteral, base: 10 | 16): string {
  return (base === 16 ? '0x' : '') + value.toString(base) + (unsigned ? 'U' : '');
}

/** In decimal where PTX allows that and it is exact. */
function printFloat(literal: FloatLiteral): string {
  const value = floatValue(literal);
  if (literal.width === 64 && (literal.bits === 0 || (value >= 2 ** -1022 && Number.isFinite(value)))) {
    return /[.e]/.test(String(value)) ? String(value) : `${value}.0`;
  }
  return (
    (literal.width === 32 ? '0f' : '0d') +
    literal.bits
      .toString(16)
      .toUpperCase()
      .padStart(literal.width / 4, '0')
  );
}
