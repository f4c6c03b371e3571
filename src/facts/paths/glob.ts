/** Stands for a name that is not known. Unlike `*`, it is not taken to be every well-known name at once. */
export const SOME_NAME = '?*';

/** Stands for the files that a filter picks, as opposed to all of them. */
export const SOME_FILES = `**/${SOME_NAME}`;

export function isGlob(text: string): boolean {
  return text.includes('*') || text.includes('?') || text.includes('[');
}

/** Whether a name matches a pattern. A bracket counts as any one character. It never backtracks far. */
export function matchesGlob(glob: string, name: string): boolean {
  const pattern = glob.includes('[') ? glob.replace(/\[[^\]]{1,64}\]/g, '?') : glob;
  let at = 0;
  let star = -1;
  let resume = 0;
  for (let index = 0; index < name.length;) {
    if (pattern[at] === '*') {
      star = at++;
      resume = index;
    } else if (pattern[at] === '?' || pattern[at] === name[index]) {
      at++;
      index++;
    } else if (star >= 0) {
      at = star + 1;
      index = ++resume;
    } else return false;
  }
  while (pattern[at] === '*') at++;
  return at === pattern.length;
}

/** Whether a segment of an agent's path, which may be a glob, can name something that `pattern` describes. */
export function canName(segment: string, pattern: string): boolean {
  if (segment === pattern || (isGlob(pattern) && matchesGlob(pattern, segment))) return true;
  if (!isGlob(segment) || segment === SOME_NAME || (pattern[0] === '.' && segment[0] !== '.')) return false;
  return matchesGlob(segment, pattern.replaceAll('*', ''));
}

/** Whether a path lies in what a pattern describes, or is a directory above it. Both are split into segments. */
export function relate(path: string[], pattern: string[], from = 0, at = 0): 'within' | 'above' | undefined {
  const [segment, wanted] = [path[from], pattern[at]];
  if (wanted === undefined) return 'within';
  if (wanted === '**') {
    for (let skip = from; skip <= path.length; skip++)
      if (relate(path, pattern, skip, at + 1) === 'within') return 'within';
    return undefined;
  }
  if (segment === undefined) return 'above';
  if (segment === '**') return relate(path, pattern, from + 1, at);
  return canName(segment, wanted) ? relate(path, pattern, from + 1, at + 1) : undefined;
}

/** The directory that a path empties: `a/*` and `a/**` give `a`. Any other path gives itself. */
export function withoutTrailingStars(path: string): string {
  let end = path.length;
  while (path[end - 1] === '*') {
    const start = path.lastIndexOf('/', end - 1);
    const segment = path.slice(start + 1, end);
    if (segment === SOME_NAME ? path.endsWith('**', start) : !/^(\*+|\*\.\*)$/.test(segment)) break;
    end = start;
  }
  return path.slice(0, end) || '/';
}
