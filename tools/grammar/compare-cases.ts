// Asks ptxas about each of the language cases that the tests rely on, and lists those whose recorded verdict is not
// the one it gives. Run it after adding cases, or with a new ptxas.

import { runPtxasOn } from '../ptxas-comparison/judges.js';
import { readLanguageCases } from '../testing/language-cases.js';

const cases: ReturnType<typeof readLanguageCases> = readLanguageCases();
let disagreements: number = 0;
for (const { line, source, ptxasAccepts } of cases) {
  const flags = ['-O0', '-arch', /sm_(?:90a|1\d\d[af]?)/.exec(source)?.[0].replace('101', '110') ?? 'sm_90'];
  const whole = runPtxasOn(source, flags);
  // A module that needs another one to link with is valid too.
  const accepts = whole.status === 0 || runPtxasOn(source, [...flags, '--compile-only']).status === 0;
  if (accepts === ptxasAccepts) continue;
  disagreements++;
  console.log(`${line}\n  ${whole.stderr.split('\n')[0] || 'ptxas accepts it'}`);
}
console.log(`${cases.length - disagreements} of ${cases.length} recorded verdicts are those of ptxas`);
process.exitCode = disagreements === 0 ? 0 : 1;
