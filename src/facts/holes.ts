import { NOTHING, type Flow } from './flow.js';

const OPEN = '\u0001';
const CLOSE = '\u0002';
const HOLE = new RegExp(`${OPEN}(\\d+)${CLOSE}`, 'g');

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
  readonly #holes: { source: string; flow: Flow }[] = [];

  add(source: string, flow: Flow = NOTHING): string {
    return `${OPEN}${this.#holes.push({ source: this.show(source), flow }) - 1}${CLOSE}`;
  }

  /** The text with each hole as the agent wrote it. */
  show(text: string): string {
    return hasHole(text)
      ? text.replace(HOLE, (all, index) => this.#holes[Number(index)]?.source ?? all)
      : text;
  }

  /** The data that went into the holes of these words. */
  flowsIn(words: readonly string[]): Flow[] {
    return words
      .filter(hasHole)
      .flatMap((word) =>
        Array.from(word.matchAll(HOLE), ([, index]) => this.#holes[Number(index)]?.flow ?? NOTHING),
      )
      .filter((flow) => flow !== NOTHING);
  }
}
