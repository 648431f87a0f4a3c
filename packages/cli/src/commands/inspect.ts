// `ptx2spirv inspect`: a module's kernels and what they need, or a launch file to start from.
import { dirname, relative } from 'node:path';
import { inspect, type KernelSummary } from '@ptx2spirv/compiler';
import { type CompilerFlags, compilerOptions } from '../compiler-options.js';
import { EXIT, Failure, usageFailure } from '../failure.js';
import { exists, printOutput, readInput, STANDARD_STREAM, toJson, writeOutputs } from '../files.js';
import { escapeControls, type Reporter } from '../reporter.js';
import { startingLaunchFile } from '../starting-launch-file.js';
import { formatTable } from '../table.js';

export interface InspectFlags extends CompilerFlags {
  readonly json?: boolean;
  readonly launch?: string;
}

function describeKernel({ name, line, parameters, unsupported, description }: KernelSummary): string {
  const facts: [string, string | undefined][] = [['unsupported', unsupported.join(', ')]];
  if (description !== undefined) {
    const { sharedBytes, localBytes, requiredBlock, maxBlockThreads, features, hiddenArguments } = description;
    facts.push(
      ['shared memory', `${sharedBytes} bytes, before any dynamic`],
      ['local memory', localBytes > 0 ? `${localBytes} bytes a thread` : undefined],
      ['block', requiredBlock?.join('x') ?? (maxBlockThreads ? `at most ${maxBlockThreads} threads` : undefined)],
      ['features', [...features, ...(description.subgroups ? ['subgroups of 32'] : [])].join(', ') || 'none'],
      ['hidden arguments', hiddenArguments.map(({ kind }) => kind).join(', ')],
    );
  }
  const rows = [
    ...parameters.map((parameter, index) => [`parameter ${index}`, `${parameter.type} ${parameter.name}`]),
    ...facts.flatMap(([label, text]) => (text ? [[label, text]] : [])),
  ];
  return `${name} (line ${line})\n${formatTable(rows, '  ')}`;
}

function writeLaunchFile(path: string, ptxPath: string, kernels: readonly KernelSummary[]): void {
  if (kernels.length !== 1) {
    throw usageFailure(`--launch needs one kernel, and there are ${kernels.length}`, 'choose one with --kernel');
  }
  if (exists(path))
    throw new Failure(EXIT.usage, `${path} exists, and may hold your own work`, { code: 'cannot-write' });
  const ptx = ptxPath === STANDARD_STREAM ? 'module.ptx' : relative(dirname(path), ptxPath).replaceAll('\\', '/');
  writeOutputs([[path, startingLaunchFile(ptx, kernels[0])]]);
}

export async function inspectCommand(path: string, flags: InspectFlags, reporter: Reporter): Promise<void> {
  const source = await readInput(path);
  const { kernels, diagnostics } = inspect(source.bytes, await compilerOptions(flags, reporter));
  // The listing itself says what is unsupported, so those warnings would only repeat it.
  reporter.diagnostics(
    source,
    diagnostics.filter(({ kind, severity }) => kind === 'invalid' || severity !== 'warning'),
    true,
  );
  if (reporter.status !== EXIT.done) return;
  if (flags.launch !== undefined) writeLaunchFile(flags.launch, path, kernels);
  else if (flags.json) printOutput(toJson({ kernels }));
  else printOutput(escapeControls(kernels.map(describeKernel).join('\n') || 'The module has no kernels.\n'));
}
