import type { Bulk } from '../../src/audit/record.js';
import { Thread } from '../../src/support/thread.js';
import type { Echoes } from '../../src/secrets/echoes.js';
import type { Redactor } from '../../src/secrets/index.js';
import { type Content, type ResultWork, resultWork } from './result-work.js';

/** In characters. Anything smaller is done in a few milliseconds, sooner than a thread could start. */
const LARGE = 256 * 1024;
/** These can take seconds, so they queue apart from those of everyday size. */
const HUGE = 2 * 1024 * 1024;
/** Visiting a value takes about as long as reading this many characters. */
const CHARACTERS_PER_VALUE = 32;
const IDLE_MS = 60_000;

/** Stops counting once the value is huge. */
function sizeOf(value: unknown): number {
  if (typeof value === 'string') return CHARACTERS_PER_VALUE + value.length;
  let size = CHARACTERS_PER_VALUE;
  if (typeof value === 'object' && value !== null)
    for (const member of Array.isArray(value) ? value : Object.entries(value).flat())
      if ((size += sizeOf(member)) > HUGE) break;
  return size;
}

/** A thread that starts on first use, and gives its memory back when it is idle. */
class Lane {
  #thread?: Thread<ResultWork>;
  #pending = 0;
  #idle?: NodeJS.Timeout;

  constructor(private readonly key: string) {}

  async run<Value>(work: (thread: Thread<ResultWork>) => Promise<Value>): Promise<Value> {
    clearTimeout(this.#idle);
    this.#pending++;
    try {
      return await work((this.#thread ??= new Thread('redact-worker.js', this.key)));
    } finally {
      if (--this.#pending === 0) this.#idle = setTimeout(() => void this.stop(), IDLE_MS).unref();
    }
  }

  async stop(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.stop();
  }
}

/** Redacts tool results, the large ones in a thread so that other agents' verdicts do not wait. */
export class ResultRedactor {
  readonly #here: ResultWork;
  readonly #large: Lane;
  readonly #huge: Lane;

  /** `key` is the redactor's own. */
  constructor(redactor: Redactor, key: string) {
    this.#here = resultWork(redactor);
    this.#large = new Lane(key);
    this.#huge = new Lane(key);
  }

  async forModel(content: Content): Promise<ReturnType<ResultWork['forModel']>> {
    const lane = this.#laneFor(content);
    return lane ? lane.run((thread) => thread.call('forModel', content)) : this.#here.forModel(content);
  }

  /** It is a promise only if it has to wait for a thread. */
  forRecord({ result, resultObject }: Content, echoes?: Echoes): Bulk | Promise<Bulk> {
    const content = result === '' && resultObject ? resultObject : result;
    const lane = this.#laneFor(content);
    return lane
      ? lane.run((thread) => thread.call('forRecord', content, echoes))
      : this.#here.forRecord(content, echoes);
  }

  async stopThreads(): Promise<void> {
    await Promise.all([this.#large.stop(), this.#huge.stop()]);
  }

  #laneFor(value: unknown): Lane | undefined {
    const size = sizeOf(value);
    if (size > HUGE) return this.#huge;
    return size > LARGE ? this.#large : undefined;
  }
}
