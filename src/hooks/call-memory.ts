import { hash, randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Action } from './action.js';
import type { CallContext, Caller } from './context.js';
import type { Effect } from './finding.js';
import { sessionKey } from './session-key.js';

const CALLS_PER_SESSION = 256;
const CALLS_IN_ALL = 20_000;

/** The stages of a call, in order. A hook joins a call only if it comes later than the last one seen. */
const STAGES = [
  'permission.ask',
  'tool.validate.before',
  'shell.execute.before',
  'tool.execute.before',
  'tool.execute.after',
  'shell.execute.after',
] as const;
export type CallStage = (typeof STAGES)[number];
const FIRST_AFTER_STAGE = STAGES.indexOf('tool.execute.after');

export interface TrackedCall {
  readonly callKey: string;
  readonly callId: string | undefined;
  digest: string | undefined;
  stage: number;
  effect?: Effect;
}

export interface CallIdentity {
  callId?: string;
  action?: Action;
}

/** Gives the hooks of one call the same `callKey`, although hosts' own ids can be missing or reused. */
export class CallMemory {
  readonly #sessions = new LRUCache<string, TrackedCall[]>({
    maxSize: CALLS_IN_ALL,
    sizeCalculation: (calls) => calls.length,
  });

  /** Starts a new call, whatever came before. */
  open(caller: Caller, stage: CallStage, { callId, action }: CallIdentity): TrackedCall {
    const call = {
      callKey: randomUUID(),
      callId: callId || undefined,
      digest: digestOf(action),
      stage: STAGES.indexOf(stage),
      effect: undefined,
    };
    const key = sessionKey(caller);
    // A new array, because the cache weighs a value again only when it is another one.
    const calls = this.#sessions.get(key)?.slice(1 - CALLS_PER_SESSION) ?? [];
    calls.push(call);
    this.#sessions.set(key, calls);
    return call;
  }

  /** For a hook that comes before the tool runs: the newest call that it continues, or else a new one. */
  before(caller: Caller, stage: CallStage, identity: CallIdentity): TrackedCall {
    const digest = digestOf(identity.action);
    // Hosts ask for permission at any point before the tool runs, and sometimes more than once.
    const limit = stage === 'permission.ask' ? FIRST_AFTER_STAGE : STAGES.indexOf(stage);
    const call = this.#candidates(caller, identity.callId, digest, limit).findLast(
      ({ effect }) => effect !== 'deny',
    );
    if (!call) return this.open(caller, stage, identity);
    call.stage = Math.max(call.stage, STAGES.indexOf(stage));
    return call;
  }

  /** Whether any hook of this session has named this id. */
  knows(caller: Caller, callId: string): boolean {
    return this.#candidates(caller, callId, undefined, Infinity).length > 0;
  }

  /** Notes a verdict and, from the hooks that can change it, the action that it was given on. */
  judged(call: TrackedCall, effect: Effect, action?: Action): void {
    call.effect = effect;
    if (action) call.digest = digestOf(action);
  }

  /** For a hook that reports an outcome: the oldest call that best explains it. After the `last`, none joins it. */
  after(
    caller: Caller,
    stage: CallStage,
    identity: CallIdentity,
    { last = false } = {},
  ): Pick<CallContext, 'callKey' | 'judged'> {
    const digest = digestOf(identity.action);
    const candidates = this.#candidates(caller, identity.callId, digest, STAGES.indexOf(stage));
    const permitted = candidates.filter(({ effect }) => effect !== 'deny');
    const call =
      permitted.find((other) => other.digest === digest) ??
      candidates.find((other) => other.digest === digest) ??
      permitted[0] ??
      candidates[0] ??
      this.open(caller, stage, identity);
    call.stage = last ? STAGES.length : STAGES.indexOf(stage);
    const sameAction = digest === undefined || call.digest === undefined || call.digest === digest;
    return { callKey: call.callKey, judged: call.effect && { effect: call.effect, sameAction } };
  }

  #candidates(
    caller: Caller,
    callId: string | undefined,
    digest: string | undefined,
    stageLimit: number,
  ): TrackedCall[] {
    return (this.#sessions.get(sessionKey(caller)) ?? []).filter(
      (call) =>
        call.stage < stageLimit &&
        (callId && call.callId ? call.callId === callId : digest !== undefined && call.digest === digest),
    );
  }
}

/** Of the action and not the arguments, to which hosts add defaults between hooks. It is never stored. */
function digestOf(action: Action | undefined): string | undefined {
  return action && action.tool !== 'unreadable'
    ? hash('sha256', JSON.stringify(action), 'base64')
    : undefined;
}
