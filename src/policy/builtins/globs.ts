import { reject } from './values.js';

type Range = [first: number, last: number];

interface Step {
  accepts: Range[];
  repeats: boolean;
}

const TOKEN = /(\\.|\[(?:\\.|[^\]\\])*\]|[^[\]\\*+])([*+]?)|./gsu;
const SET_MEMBER = /\\?(.)(?:-\\?(.))?/gsu;

function rangesOf(token: string): Range[] {
  if (token === '.') return [[0, Infinity]];
  return Array.from(
    (token.startsWith('[') ? token.slice(1, -1) : token).matchAll(SET_MEMBER),
    ([, first = '', last = first]) => {
      const range: Range = [first.codePointAt(0) ?? 0, last.codePointAt(0) ?? 0];
      return range[0] <= range[1] ? range : reject();
    },
  );
}

function stepsOf(glob: string): Step[] {
  return [...glob.matchAll(TOKEN)].flatMap(([, token, flag]) => {
    const accepts = rangesOf(token ?? reject());
    return [
      ...(flag === '*' ? [] : [{ accepts, repeats: false }]),
      ...(flag ? [{ accepts, repeats: true }] : []),
    ];
  });
}

const overlap = (left: Step, right: Step) =>
  left.accepts.some(([first, last]) => right.accepts.some(([from, to]) => first <= to && from <= last));

/** Whether some text matches both patterns, which may use `.`, `*`, `+` and `[a-z]`. */
export function globsIntersect(leftGlob: string, rightGlob: string): boolean {
  const [lefts, rights] = [stepsOf(leftGlob), stepsOf(rightGlob)];
  // Each entry is a pair of positions that one text can reach in the two patterns. A set visits what is added to it.
  const width = rights.length + 1;
  const reached = new Set([0]);
  for (const pair of reached) {
    const [left, right] = [lefts[Math.floor(pair / width)], rights[pair % width]];
    if (!left && !right) return true;
    if (left?.repeats) reached.add(pair + width);
    if (right?.repeats) reached.add(pair + 1);
    if (left && right && overlap(left, right))
      reached.add(pair + (left.repeats ? 0 : width) + (right.repeats ? 0 : 1));
  }
  return false;
}
