import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { HookgateError, messageOf } from '../../src/errors.js';
import { callHub, inTime } from '../../src/fleet/hub-call.js';
import { approvalAnswerSchema, approvalAnswersSchema, PATHS } from '../../src/fleet/protocol.js';
import type { ApprovalAnswer, ReservedCall } from '../../src/fleet/protocol.js';
import { readEnrolment } from '../../src/fleet/sidecar/enrolment.js';
import type { Approval, Settlement } from '../../src/index.js';
import type { StateDirectory } from '../../src/state/directory.js';
import { nextStep } from './next-step.js';
import type { ApprovalQueue } from './queue.js';

const REQUEST_MS = 8000;
/** The hold ends early enough for the last poll and the spending of a grant to fail within the approver's deadline. */
const HOLD_MS = 42_000;
const GIVE_UP_MS = 47_000;
const POLL_SECONDS = 10;
const RETRY_MS = 500;
const MAX_RETRIES = 3;

/**
 * Asks that fleet policy reserves for the hub's administrators. The hub keeps and spends the grants, so nothing on
 * this machine can give one and a revocation holds at once. The local queue has a copy, to list and to record.
 */
export class HubApprovals {
  /** By `callKey`. */
  readonly #granted = new LRUCache<string, { id: string; question: string }>({ max: 1000, ttl: 600_000 });

  constructor(
    private readonly state: StateDirectory,
    private readonly queue: ApprovalQueue,
  ) {}

  async answer({ hook, context, startedAt }: Readonly<Settlement>, asked: ReservedCall): Promise<Approval> {
    const { callKey = '' } = context;
    const question = JSON.stringify([context.action, asked.call.findings]);
    // A host that goes on to prompt for a call that was just let through brings the same question again.
    const earlier = hook === 'permission.ask' ? this.#granted.get(callKey) : undefined;
    if (earlier?.question === question) return { granted: true, id: earlier.id };

    const left = (limit: number) => Math.max(0, Math.floor(startedAt + limit - performance.now()));
    const gone = AbortSignal.any([this.queue.stopping, context.hangUp?.() ?? this.queue.stopping]);
    let id: string | undefined;
    const ask = async (path: string, body?: object, waitMs = 0, signal?: AbortSignal) => {
      const timeoutMs = Math.min(waitMs + REQUEST_MS, left(GIVE_UP_MS));
      const reply = await this.#call(path.replace(':id', id ?? ''), body, timeoutMs, signal);
      const answer = approvalAnswerSchema.parse(reply);
      await this.queue.mirror(answer.approval, asked);
      id = answer.approval.id;
      return answer;
    };

    try {
      let answer: ApprovalAnswer = await ask(PATHS.approvals, asked);
      if (answer.watched) {
        let failures = 0;
        while (answer.approval.status === 'pending' && left(HOLD_MS) > 0 && !gone.aborted) {
          const waitMs = Math.min(POLL_SECONDS * 1000, left(HOLD_MS));
          try {
            answer = await ask(`${PATHS.approval}?wait=${waitMs / 1000}`, undefined, waitMs, gone);
          } catch (error) {
            // Another replica can take over from one that stops.
            if (!gone.aborted && ++failures > MAX_RETRIES) throw error;
            await sleep(RETRY_MS, undefined, { signal: gone }).catch(() => {});
          }
        }
      }
      // A caller that has gone would never hear of its pass, so the grant is left for its retry.
      if (answer.approval.status === 'approved' && !gone.aborted) answer = await ask(PATHS.useApproval, {});
      if (!answer.granted)
        return { granted: false, id, message: nextStep({ ...asked.call, ...answer.approval }) };
      if (callKey) this.#granted.set(callKey, { id: answer.approval.id, question });
      return { granted: true, id };
    } catch (error) {
      const message =
        `Only the hub's administrators can approve it, and they could not be asked: ${messageOf(error)}\n` +
        'Tell the user. Do not work around it.';
      return { granted: false, id, message };
    }
  }

  /** Learns what was decided while no call was held. */
  async follow(): Promise<void> {
    const { approvals } = approvalAnswersSchema.parse(
      await this.#call(PATHS.approvals, undefined, REQUEST_MS),
    );
    for (const approval of approvals) await this.queue.mirror(approval);
  }

  async #call(
    path: string,
    body: object | undefined,
    timeoutMs: number,
    signal = this.queue.stopping,
  ): Promise<unknown> {
    const enrolment = readEnrolment(this.state);
    if (!enrolment) throw new HookgateError('unavailable', 'This machine is not enrolled with a hub.');
    const send = (ending: AbortSignal) => callHub(enrolment.hub, enrolment.token, path, body, ending);
    return inTime(signal, send, timeoutMs);
  }
}
