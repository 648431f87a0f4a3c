// Catches a wrong launch before a driver sees it, since drivers answer most of them with a crash or with silence.
import type { Launch } from '../api.js';
import type { CheckedLaunch, DriverModule, KernelSignature, LaunchLimits, Triple } from '../drivers/driver.js';
import { volume } from '../drivers/driver.js';
import { RuntimeError } from '../errors.js';
import { encodeArgument } from './arguments.js';

/** The ranges of `%nctaid` and `%ntid`, on which compiled code may rely. */
export const PTX_LIMITS: Omit<LaunchLimits, 'sharedBytes'> = {
  grid: [2 ** 31 - 1, 65_535, 65_535],
  block: [1024, 1024, 64],
  blockThreads: 1024,
};

const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

function toTriple(what: string, sizes: readonly number[]): Triple {
  const valid = Array.isArray(sizes) && sizes.length >= 1 && sizes.length <= 3;
  if (!valid || !sizes.every((size) => Number.isInteger(size) && size > 0)) {
    throw new RuntimeError('invalid', `the ${what} must be one to three positive integers, not [${String(sizes)}]`);
  }
  return [sizes[0], sizes[1] ?? 1, sizes[2] ?? 1];
}

function exceededLimit(launch: CheckedLaunch, limits: typeof PTX_LIMITS): string | undefined {
  for (const what of ['grid', 'block'] as const) {
    const axis = launch[what].findIndex((size, index) => size > limits[what][index]);
    if (axis >= 0) return `the ${what} is ${launch[what][axis]} in ${'xyz'[axis]}, more than the ${limits[what][axis]}`;
  }
  const threads = volume(launch.block);
  if (threads <= limits.blockThreads) return undefined;
  return `the block has ${threads} threads, more than the ${limits.blockThreads}`;
}

function checkShape(launch: CheckedLaunch, kernel: KernelSignature, limits: LaunchLimits): void {
  const pastPtx = exceededLimit(launch, PTX_LIMITS);
  if (pastPtx !== undefined) throw new RuntimeError('invalid', `${pastPtx} that PTX allows`);
  const [shape, required] = [launch.block.join('x'), kernel.requiredBlock?.join('x')];
  if (required !== undefined && required !== shape) {
    throw new RuntimeError('invalid', `the block is ${shape}, but the kernel's .reqntid is ${required}`);
  }
  const threads = volume(launch.block);
  if (threads > (kernel.maxBlockThreads ?? threads)) {
    const most = kernel.maxBlockThreads;
    throw new RuntimeError('invalid', `the block has ${threads} threads, but the kernel takes at most ${most}`);
  }
  const pastDevice = exceededLimit(launch, limits);
  if (pastDevice !== undefined) throw new RuntimeError('unsupported', `${pastDevice} that this device allows`);
  const shared = kernel.sharedBytes + launch.sharedBytes;
  if (shared > limits.sharedBytes) {
    const need = `a block needs ${shared} bytes of shared memory (${launch.sharedBytes} of them dynamic)`;
    throw new RuntimeError('unsupported', `${need}, but this device has ${limits.sharedBytes}`);
  }
}

/** Runs `action`, and puts `subject` in front of the message of any error that the runtime raises in it. */
function concerning<Result>(subject: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof RuntimeError ? new RuntimeError(error.code, `${subject}: ${error.message}`) : error;
  }
}

function encodeArguments({ args = [] }: Launch, { parameters }: KernelSignature): Uint8Array[] {
  if (args.length !== parameters.length) {
    throw new RuntimeError('invalid', `the kernel takes ${plural(parameters.length, 'argument')}, not ${args.length}`);
  }
  return parameters.map(({ name, size }, index) =>
    concerning(`args[${index}]`, () => {
      const bytes = encodeArgument(args[index]);
      if (bytes.length === size) return bytes;
      throw new RuntimeError('invalid', `${name} takes ${plural(size, 'byte')}, not ${bytes.length}`);
    }),
  );
}

function checkLaunch(launch: Launch, module: DriverModule, limits: LaunchLimits): CheckedLaunch {
  const kernel = module.kernel(launch.kernel);
  if (kernel === undefined) throw new RuntimeError('invalid', 'the module has no such kernel');
  const { sharedBytes = 0 } = launch;
  if (!Number.isInteger(sharedBytes) || sharedBytes < 0) {
    throw new RuntimeError('invalid', `sharedBytes must be a whole number of bytes, not ${sharedBytes}`);
  }
  const [grid, block] = [toTriple('grid', launch.grid), toTriple('block', launch.block)];
  const checked = { kernel: kernel.name, grid, block, sharedBytes, args: encodeArguments(launch, kernel) };
  checkShape(checked, kernel, limits);
  return checked;
}

export function checkLaunches(
  launches: Launch | readonly Launch[],
  module: DriverModule,
  limits: LaunchLimits,
): CheckedLaunch[] {
  const isList = Array.isArray(launches);
  return [launches].flat().map((launch, index) => {
    const subject = isList ? `launches[${index}] (${launch.kernel})` : launch.kernel;
    return concerning(subject, () => checkLaunch(launch, module, limits));
  });
}
