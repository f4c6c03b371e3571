import { NOTHING, type Flow } from './flow.js';

const OPEN = '\u0001';
const CLOSE = '\u0002';
export const HOLE = new RegExp(`${OPEN}(\\d+)${CLOSE}`, 'g');
const MAX_CHOICE_STEPS = 32;

export function hasHole(text: string): boolean {
  return text.includes(OPEN);
}

export function startsWithHole(text: string): boolean {
  return text.startsWith(OPEN);
}

export function fillHoles(text: string, filler: string): string {
  return hasHole(text) ? text.replace(HOLE, filler) : text;
}

/**
 * The parts of words that cannot be worked out, such as `$1` or `$(date)`. Each is a numbered marker inside an
 * ordinary string, so it survives slicing, variables and a second round of parsing by `bash -c`.
 */
export class Holes {
  readonly #holes: { source: string; flow: Flow; choices?: string[] }[] = [];

  /** `choices` are the values that it can have, if all are known. */
  add(source: string, flow: Flow = NOTHING, choices?: string[]): string {
    return `${OPEN}${this.#holes.push({ source: this.show(source), flow, choices }) - 1}${CLOSE}`;
  }

  /** The text with each hole as the agent wrote it. */
  show(text: string): string {
    return hasHole(text)
      ? text.replace(HOLE, (all, index) => this.#holes[Number(index)]?.source ?? all)
      : text;
  }

  /** Every text that this one can be, with the choices of its holes filled in. Just itself if there are too many. */
  spellings(text: string): string[] {
    const done: string[] = [];
    const pending = [text];
    for (let next, steps = 0; (next = pending.pop()) !== undefined; steps++) {
      if (steps > MAX_CHOICE_STEPS) return [text];
      const choicesOf = (match?: RegExpExecArray) => match && this.#holes[Number(match[1])]?.choices;
      const open = hasHole(next) ? [...next.matchAll(HOLE)].find(choicesOf) : undefined;
      if (!open) done.push(next);
      else for (const choice of choicesOf(open) ?? []) pending.push(next.replaceAll(open[0], () => choice));
    }
    return done;
  }

  /** The data that went into the holes of these words. */
  flowsIn(words: readonly string[]): Flow[] {
    if (this.#holes.length === 0) return [];
    return words
      .filter(hasHole)
      .flatMap((word) =>
        Array.from(word.matchAll(HOLE), ([, index]) => this.#holes[Number(index)]?.flow ?? NOTHING),
      )
      .filter((flow) => flow !== NOTHING);
  }
}
