import { sessionKey } from '../../src/hooks/call-memory.js';
import { definePlugin, type Approval, type Plugin, type Settlement } from '../../src/index.js';
import type { Redactor } from '../../src/secrets/index.js';
import { describeCall, digestOf } from './call.js';
import type { ApprovalQueue } from './queue.js';
import type { ApprovalRequest, Decision } from './schema.js';

/** Counted from the start of the hook, since the host's own deadline is. */
const HOLD_MS = 45_000;

const QUEUE_FULL =
  'Too many calls are waiting for approval already. Tell the user, who can decide them with `hookgate console`.';

const noteOf = (decision?: Decision) => (decision?.note ? ` Their note: ${decision.note}` : '');

function nextStep({ id, status, decision, earlierRejection }: ApprovalRequest): string {
  if (status === 'rejected' || status === 'revoked')
    return `A person rejected it (approval ${id}). Do not try it again or work around it.${noteOf(decision)}`;
  if (status === 'approved') return `Approval ${id} has just been granted. Make exactly the same call again.`;
  if (status === 'used') return `Approval ${id} was for one call, and an identical call has used it.`;
  if (status === 'expired') return `Approval ${id} has expired. Make the call again to ask anew.`;
  const waiting =
    `Approval ${id} is pending. Ask the user to run \`hookgate approvals approve ${id}\` in their own terminal, ` +
    'or to use `hookgate console`. Do not run these yourself. Once they have, make exactly the same call again.';
  return earlierRejection
    ? `${waiting}\nA person has rejected this call before.${noteOf(earlierRejection)}`
    : waiting;
}

/** Answers the asks that a host cannot show: with a grant, by holding the call for a person, or with a refusal. */
export function approvalsPlugin(queue: ApprovalQueue, redactor: Redactor, key: string): Plugin {
  async function answer(pending: Readonly<Settlement>): Promise<Approval> {
    const { context, startedAt } = pending;
    const digest = digestOf(pending, key);
    const hungUp = context.hangUp?.();
    // A caller that has gone would never hear of its pass, so the grant is left for its retry.
    const takeGrant = () => (hungUp?.aborted ? undefined : queue.takeGrant(digest));

    let id = takeGrant();
    if (id) return { granted: true, id };
    let approval = await queue.request(digest, sessionKey(context), () => describeCall(pending, redactor));
    if (!approval) return { granted: false, message: QUEUE_FULL };

    if (queue.isWatched) {
      approval = await queue.hold(approval.id, startedAt + HOLD_MS - performance.now(), hungUp);
      id = takeGrant();
      if (id) return { granted: true, id };
      // An identical call that was held beside this one may have taken the grant.
      approval = await queue.outcome(approval.id, 0);
    }
    return { granted: false, id: approval.id, message: nextStep(approval) };
  }

  return definePlugin({
    id: 'approvals',
    failureMode: 'closed',
    setup: ({ hooks }) => hooks.approve(answer),
  });
}
