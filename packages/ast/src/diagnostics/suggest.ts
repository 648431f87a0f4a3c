// "Did you mean": the candidate that is fewest slips of the hand away from a word.

/** Edits between two words, where swapping two neighbours counts as one (optimal string alignment). */
function editDistance(from: string, to: string): number {
  let beforeLast: number[] = [];
  let last = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let row = 1; row <= from.length; row++) {
    const current = [row];
    for (let column = 1; column <= to.length; column++) {
      const replace = last[column - 1] + (from[row - 1] === to[column - 1] ? 0 : 1);
      const isSwap = row > 1 && column > 1 && from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      current.push(
        Math.min(replace, last[column] + 1, current[column - 1] + 1, isSwap ? beforeLast[column - 2] + 1 : replace),
      );
    }
    [beforeLast, last] = [last, current];
  }
  return last[to.length];
}

// Comparing is quadratic in the length, and nobody types a mangled C++ name by hand.
const LONGEST_COMPARED: number = 64;

/**
 * Help such as "did you mean `.rn`?", or `undefined` if no candidate is close to `word`. Case counts for nothing.
 * `prefix` is put before the candidate in the text.
 */
export function didYouMean(word: string, candidates: Iterable<string>, prefix: string = ''): string | undefined {
  if (word.length < 2 || word.length > LONGEST_COMPARED) return undefined;
  const wanted = word.toLowerCase();
  let best: string | undefined;
  let allowed = Math.min(3, Math.max(1, Math.floor(word.length / 3)));
  for (const candidate of candidates) {
    if (candidate === word || Math.abs(candidate.length - word.length) > allowed) continue;
    const distance = editDistance(wanted, candidate.toLowerCase());
    if (distance > allowed) continue;
    best = candidate;
    allowed = distance - 1;
  }
  return best === undefined ? undefined : `did you mean \`${prefix}${best}\`?`;
}
