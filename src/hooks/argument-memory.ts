import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { ShellType } from './action.js';
import { sessionKey } from './session-key.js';
import type { Caller } from './context.js';

const KEPT_CHARACTERS = 32 * 1024 * 1024;
const KEPT_MS = 60 * 60 * 1000;

interface Carried {
  hook: 'tool.validate.before' | 'shell.execute.before';
  args: unknown;
  shellType?: ShellType;
}

/** `tool.execute.before` has no arguments, so those that the earlier hooks carried are kept for it. */
export class ArgumentMemory {
  readonly #calls = new LRUCache<string, Carried & { judged?: boolean; ambiguous?: boolean }>({
    max: 10_000,
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: ({ args }, key) => key.length + (JSON.stringify(args)?.length ?? 0),
    ttl: KEPT_MS,
  });

  remember(caller: Caller, callId: string, carried: Carried): void {
    const key = sessionKey(caller) + callId;
    const earlier = this.#calls.get(key);
    // Two waiting calls share an id. Judging either by the other's arguments could let the harmful one through.
    const ambiguous =
      earlier !== undefined &&
      !earlier.judged &&
      (earlier.ambiguous ||
        (startsAnotherCall(earlier, carried) && !isDeepStrictEqual(earlier.args, carried.args)));
    this.#calls.set(key, { ...carried, ambiguous });
  }

  has(caller: Caller, callId: string): boolean {
    return this.#calls.has(sessionKey(caller) + callId);
  }

  forget(caller: Caller, callId: string): void {
    this.#calls.delete(sessionKey(caller) + callId);
  }

  /** The arguments by which to judge a call, if there is no doubt whose they are. */
  take(caller: Caller, callId: string): Carried | undefined {
    const carried = this.#calls.get(sessionKey(caller) + callId);
    if (!carried) return undefined;
    carried.judged = true;
    return carried.ambiguous ? undefined : carried;
  }
}

function startsAnotherCall(earlier: Carried, next: Carried): boolean {
  return !(earlier.hook === 'tool.validate.before' && next.hook === 'shell.execute.before');
}
