import { interruptAfter, Interrupted } from '../../support/interrupt.js';
import { LimitReached } from '../analysis.js';

/** Even the slowest script of this size takes only a moment. */
const UNWATCHED_CHARACTERS = 8192;
/** Far above any honest script, and inside a callback's deadline. */
const DEADLINE_MS = 4000;

/** Ends the analysis of one call's scripts in time. The parser is quadratic on a few shapes, which no budget can see. */
export class Watchdog {
  readonly #end: number;
  #characters = 0;
  #isWatching = false;

  constructor(deadlineMs = DEADLINE_MS) {
    this.#end = performance.now() + deadlineMs;
  }

  watch<Result>(source: string, work: () => Result): Result {
    this.#characters += source.length;
    if (this.#isWatching || this.#characters <= UNWATCHED_CHARACTERS) return work();
    this.#isWatching = true;
    try {
      const left = Math.ceil(this.#end - performance.now());
      if (left > 0) return interruptAfter(left, work);
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
    } finally {
      this.#isWatching = false;
    }
    throw new LimitReached('The call takes too long to analyse.');
  }
}
