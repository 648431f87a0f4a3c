// Counts each function's loads and stores by state space, with the parser alone. Usage: node count-accesses.js FILE.ptx
import { readFileSync } from 'node:fs';
import { decodeSource, renderDiagnostics, visit } from '@ptx2spirv/ast';
import { parse } from '@ptx2spirv/parser';

const SPACES = ['global', 'shared', 'local', 'const', 'param'];

const path = process.argv[2];
const source = decodeSource(readFileSync(path));
const { module, diagnostics } = parse(source);
if (diagnostics.some(({ severity }) => severity === 'error')) {
  console.error(renderDiagnostics(diagnostics, { path, source }));
  process.exit(1);
}

for (const item of module.items) {
  if (item.kind !== 'function' || item.body === undefined) continue;
  const counts = new Map();
  visit(item.body, {
    instruction({ opcode, modifiers }) {
      if (opcode !== 'ld' && opcode !== 'st') return;
      // A space may carry a qualifier, as in `shared::cta`.
      const space = modifiers.map((word) => word.split('::')[0]).find((word) => SPACES.includes(word));
      const access = `${opcode}.${space ?? 'generic'}`;
      counts.set(access, (counts.get(access) ?? 0) + 1);
    },
  });
  console.log(`${item.name.name}: ${Array.from(counts, ([access, count]) => `${count} ${access}`).join(', ')}`);
}
