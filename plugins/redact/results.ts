import type { Bulk } from '../../src/audit/record.js';
import { Thread } from '../../src/support/thread.js';
import type { Redactor } from '../../src/secrets/index.js';
import { type Content, type ResultWork, resultWork } from './result-work.js';

/** In characters. Anything smaller is done in a few milliseconds, sooner than a thread could start. */
const LARGE = 256 * 1024;
/** Visiting a value takes about as long as reading this many characters. */
const CHARACTERS_PER_VALUE = 32;
const IDLE_MS = 60_000;

/** Stops counting once the value is large. */
function sizeOf(value: unknown): number {
  if (typeof value === 'string') return CHARACTERS_PER_VALUE + value.length;
  let size = CHARACTERS_PER_VALUE;
  if (typeof value === 'object' && value !== null)
    for (const member of Array.isArray(value) ? value : Object.entries(value).flat())
      if ((size += sizeOf(member)) > LARGE) break;
  return size;
}

/**
 * Redacts tool results, the large ones in a thread so that other agents' verdicts do not wait. The thread starts on
 * first use, and gives its memory back when it is idle.
 */
export class ResultRedactor {
  readonly #here: ResultWork;
  #thread?: Thread<ResultWork>;
  #pending = 0;
  #idle?: NodeJS.Timeout;

  /** `key` is the redactor's own. */
  constructor(
    redactor: Redactor,
    private readonly key: string,
  ) {
    this.#here = resultWork(redactor);
  }

  async forModel(content: Content): Promise<ReturnType<ResultWork['forModel']>> {
    return sizeOf(content) > LARGE
      ? this.#inThread((thread) => thread.call('forModel', content))
      : this.#here.forModel(content);
  }

  async forRecord({ result, resultObject }: Content, args: unknown): Promise<Bulk> {
    const content = result === '' && resultObject ? resultObject : result;
    return sizeOf(content) + sizeOf(args) > LARGE
      ? this.#inThread((thread) => thread.call('forRecord', content, args))
      : this.#here.forRecord(content, args);
  }

  async stopThread(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.stop();
  }

  async #inThread<Value>(work: (thread: Thread<ResultWork>) => Promise<Value>): Promise<Value> {
    clearTimeout(this.#idle);
    this.#pending++;
    try {
      return await work((this.#thread ??= new Thread('redact-worker.js', this.key)));
    } finally {
      if (--this.#pending === 0) this.#idle = setTimeout(() => void this.stopThread(), IDLE_MS).unref();
    }
  }
}
