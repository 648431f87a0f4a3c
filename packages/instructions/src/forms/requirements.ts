// Which PTX versions and targets have a form. The rules for `a` and `f` targets are those of the manual's `.target`.

import type { ModuleHeader } from '@ptx2spirv/ast';

/** A least PTX version, with the targets of which a module must have one. No targets means any. */
export interface Level {
  /** Ten times the major version, plus the minor; 0 for any. */
  readonly version: number;
  readonly targets: readonly { readonly architecture: number; readonly suffix: '' | 'a' | 'f' }[];
}

/** Something that a module's header must meet: any one of the levels. */
export interface Requirement {
  /** The modifiers or operand that it comes with, for messages; `undefined` if it is the whole form's. */
  readonly cause: string | undefined;
  readonly levels: readonly Level[];
}

/** Reads `7.0 sm_80`, `sm_90a`, or `8.6 sm_100a sm_101a | 8.8 sm_100f`. */
export function parseLevels(text: string): Level[] {
  return text.split('|').map((alternative) => {
    let version = 0;
    const targets: Level['targets'][number][] = [];
    for (const word of alternative.trim().split(/\s+/)) {
      const parts = /^(?:(\d)\.(\d)|sm_(\d+)([af]?))$/.exec(word);
      if (parts === null) throw new TypeError(`\`${word}\` is neither a PTX version nor a target, in \`${text}\``);
      if (parts[1] === undefined) targets.push({ architecture: Number(parts[3]), suffix: parts[4] as '' | 'a' | 'f' });
      else version = Number(parts[1] + parts[2]);
    }
    return { version, targets };
  });
}

/** `sm_101` was renamed `sm_110` in PTX 9.0, and was never of `sm_100`'s family. */
function currentName(architecture: number): number {
  return architecture === 101 ? 110 : architecture;
}

function hasTarget({ targets }: Level, { target }: ModuleHeader): boolean {
  const actual = currentName(target.architecture);
  return (
    targets.length === 0 ||
    targets.some(({ architecture, suffix }) => {
      if (suffix === '') return target.architecture >= architecture;
      const wanted = currentName(architecture);
      if (suffix === 'a') return target.suffix === 'a' && actual === wanted;
      return target.suffix !== '' && actual >= wanted && Math.floor(actual / 10) === Math.floor(wanted / 10);
    })
  );
}

/** Whether a module with this header is at one of the levels, or past it. */
export function reaches(levels: readonly Level[], header: ModuleHeader): boolean {
  return levels.some((level) => header.version >= level.version && hasTarget(level, header));
}

function versionText(version: number): string {
  return (version / 10).toFixed(1);
}

function targetText({ architecture, suffix }: Level['targets'][number]): string {
  return `sm_${architecture}${suffix}`;
}

/** Why a form is not there for a module. */
export interface Shortfall {
  readonly code: 'needs-newer-version' | 'needs-other-target' | 'removed-instruction';
  readonly message: string;
  readonly help: string;
}

/** Explains the first requirement that `header` does not meet. `subject` names what has them. */
export function findShortfall(
  subject: string,
  { requirements, removed }: { readonly requirements: readonly Requirement[]; readonly removed?: readonly Level[] },
  header: ModuleHeader,
): Shortfall | undefined {
  for (const { cause, levels } of requirements) {
    if (reaches(levels, header)) continue;
    const what = cause === undefined ? `\`${subject}\`` : `\`${subject}\` with ${cause}`;
    const onTarget = levels.filter((level) => hasTarget(level, header));
    if (onTarget.length > 0) {
      const least = versionText(Math.min(...onTarget.map((level) => level.version)));
      const help = `this module has \`.version ${versionText(header.version)}\``;
      return { code: 'needs-newer-version', message: `${what} needs PTX ${least} or later`, help };
    }
    const names = levels.flatMap((level) => level.targets.map((t) => targetText(t) + (t.suffix ? '' : ' or later')));
    const help = `this module has \`.target ${targetText(header.target)}\``;
    return { code: 'needs-other-target', message: `${what} needs ${[...new Set(names)].join(' or ')}`, help };
  }
  if (removed === undefined || !reaches(removed, header)) return undefined;
  const [{ version, targets }] = removed;
  const when = version === 0 ? '' : ` in PTX ${versionText(version)}`;
  const where = targets.length === 0 ? '' : ` for ${targetText(targets[0])} and later`;
  const help = `this module has \`.version ${versionText(header.version)}\` and \`.target ${targetText(header.target)}\``;
  return { code: 'removed-instruction', message: `this form of \`${subject}\` was removed${when}${where}`, help };
}
