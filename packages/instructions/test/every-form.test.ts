// Statements drawn from every declaration are valid, and those with a meaning lower to well-formed IR.

import { builtInInstructions, specialRegisters } from '@ptx2spirv/instructions';
import { verifyModule } from '@ptx2spirv/ir';
import { parse } from '@ptx2spirv/parser';
import { lowerToIr, mapArgumentTypes, matchInstructions, normalisePredicates, resolveNames } from '@ptx2spirv/passes';
import { expect, test } from 'vitest';
import { Dice } from '../../../tools/ptxas-comparison/dice.js';
import { Drawer } from '../../../tools/ptxas-comparison/draw.js';
import { allHeaders } from '../../../tools/ptxas-comparison/headers.js';
import { moduleText, statementText } from '../../../tools/ptxas-comparison/statements.js';

const headers = allHeaders();

test.each([...new Set(builtInInstructions.map(({ opcode }) => opcode))])('%s', (opcode) => {
  const dice = new Dice(1);
  const drawers = builtInInstructions.filter((each) => each.opcode === opcode).map((each) => new Drawer(each, dice));
  const statements = drawers.flatMap((drawer) =>
    Array.from({ length: 5 }, () => drawer.statement(headers) ?? []).flat(),
  );
  expect(statements).not.toEqual([]);
  for (const statement of statements) {
    const line = statementText(statement);
    const parsed = parse(moduleText({ ...statement.header, hasSamplers: line.includes('a_samplerref') }, [line]));
    const resolved = resolveNames(parsed.module, { specialRegisters });
    const matched = matchInstructions(resolved.module);
    const lowered = lowerToIr(mapArgumentTypes(normalisePredicates(matched.module)), { lineOf: () => 1 });
    const diagnostics = [parsed, resolved, matched, lowered].flatMap((stage) => stage.diagnostics);
    // A rule that relates operands to one another is not data, so drawing cannot keep to it.
    const mistakes = diagnostics.filter(
      ({ kind, severity, code }) => kind === 'invalid' && severity === 'error' && code !== 'operand-value',
    );
    expect(mistakes, line).toEqual([]);
    expect(() => verifyModule(lowered.module), line).not.toThrow();
  }
});
