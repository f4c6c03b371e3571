import { fillHoles } from '../holes.js';

const MAX_LEVELS = 8;

/** A running function: the arguments of each of its calls, outermost first. */
export type Levels = readonly (readonly string[])[];

/** Whether an argument is the one before it again, or names something below that. */
function goesOn(before: string, now: string): boolean {
  const [start, whole] = [fillHoles(before, '?'), fillHoles(now, '?')];
  return whole.startsWith(start) && !whole.includes('..', start.length);
}

/** What to do when a function calls itself. It is followed until one more level could show nothing new. */
export function nextLevel(levels: Levels, args: readonly string[]): 'follow' | 'seen' | 'endless' {
  const last = levels.at(-1) ?? [];
  const isSeen = args.length === last.length && args.every((arg, at) => goesOn(last[at] ?? '', arg));
  if (levels.length > 1 && isSeen) return 'seen';
  return levels.length < MAX_LEVELS ? 'follow' : 'endless';
}
