import { LRUCache } from 'lru-cache';
import type { AuditReader, AuditRecord, NewRecord } from '../../src/audit/index.js';
import type { HookContext } from '../../src/index.js';

/** The ways in which an outcome shows that enforcement is broken. */
export const GAPS = {
  refused_call_ran: 'The host reported an outcome for a call that was refused.',
  unjudged_call_ran: 'The host reported an outcome for a call that was never put to Hookgate.',
  arguments_changed: 'The call ran with other arguments than those that were judged.',
};
export type Gap = keyof typeof GAPS;

/** These report a call that was refused, or that never got as far as a hook, as a failed one. */
const HOSTS_THAT_REPORT_CALLS_NOT_RUN = new Set(['dsh', 'opencode']);

type Judged = HookContext['judged'];

export interface Explanation {
  callKey?: string;
  gap?: Gap;
}

function gapIn(outcome: NewRecord, judged: Judged): Gap | undefined {
  const mayNotHaveRun = outcome.status === 'error' && HOSTS_THAT_REPORT_CALLS_NOT_RUN.has(outcome.host ?? '');
  if (!judged) return mayNotHaveRun ? undefined : 'unjudged_call_ran';
  if (judged.effect === 'deny') return mayNotHaveRun ? undefined : 'refused_call_ran';
  return judged.sameAction ? undefined : 'arguments_changed';
}

/** Of a session's records with the outcome's id or action, newest first, the decision that explains it best. */
function bestDecision(
  outcome: NewRecord,
  records: AuditRecord[],
): (Judged & { callKey?: string }) | undefined {
  const calls = new Map<string | undefined, { effect: NonNullable<Judged>['effect']; digest?: string }>();
  for (const { kind, hook, callKey, callId, effect, actionDigest } of records.toReversed()) {
    if (outcome.callId && callId && callId !== outcome.callId) continue;
    if (effect) calls.set(callKey, { effect, digest: actionDigest ?? calls.get(callKey)?.digest });
    // A shell call can have one outcome from each after hook.
    else if (kind === 'outcome' && (hook === outcome.hook || hook === 'shell.execute.after'))
      calls.delete(callKey);
  }
  const open = [...calls].map(([callKey, { effect, digest }]) => ({
    callKey,
    effect,
    sameAction: !digest || !outcome.actionDigest || digest === outcome.actionDigest,
  }));
  const rank = ({ effect, sameAction }: NonNullable<Judged>) =>
    (sameAction ? 0 : 2) + (effect === 'deny' ? 1 : 0);
  return open.sort((left, right) => rank(left) - rank(right))[0];
}

/** Holds each outcome against its decision. */
export class GapFinder {
  /** The calls that needed explaining, so that the second after hook of one raises nothing new. */
  readonly #explained = new LRUCache<string, Explanation>({ max: 1000 });

  constructor(private readonly log: AuditReader) {}

  async explain(outcome: NewRecord, judged: Judged): Promise<Explanation> {
    const { callKey } = outcome;
    if (!callKey) return { gap: await this.#skillGap(outcome) };
    if (judged && !gapIn(outcome, judged)) return { callKey };
    const earlier = this.#explained.get(callKey);
    if (earlier) return { callKey: earlier.callKey };

    // The gateway forgets calls when it restarts or is busy. The store does not.
    const stored = judged ? undefined : bestDecision(outcome, await this.#related(outcome));
    const explanation = { callKey: stored?.callKey ?? callKey, gap: gapIn(outcome, judged ?? stored) };
    this.#explained.set(callKey, explanation);
    return explanation;
  }

  /** Loading or installing a skill is no call: nothing but its name ties the outcome to a decision. */
  async #skillGap({ hook = '', host, user, subject }: NewRecord): Promise<Gap | undefined> {
    const { records } = await this.log.query({ hook: hook.replace('.after', '.before'), host, user });
    const decision = records.find((record) => record.subject === subject);
    return decision?.effect === 'deny' ? 'refused_call_ran' : undefined;
  }

  async #related({ host, user, taskId, callId, actionDigest }: NewRecord): Promise<AuditRecord[]> {
    const call = [callId, actionDigest].filter((key) => key !== undefined);
    if (call.length === 0) return [];
    return (await this.log.query({ host, user, session: taskId, call, limit: 200 })).records;
  }
}
