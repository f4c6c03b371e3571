import { sessionKey } from '../../src/hooks/session-key.js';
import { isReserved } from '../../src/hooks/finding.js';
import { definePlugin, type Approval, type Plugin, type Settlement } from '../../src/index.js';
import type { Redactor } from '../../src/secrets/index.js';
import { describeCall, digestOf } from './call.js';
import type { ApprovalQueue } from './queue.js';
import { nextStep } from './next-step.js';
import type { HubApprovals } from './reserved.js';

/** Counted from the start of the hook, since the host's own deadline is. */
const HOLD_MS = 45_000;

const QUEUE_FULL =
  'Too many calls are waiting for approval already. Tell the user, who can decide them with `hookgate console`.';

/** Answers the asks that a host cannot show: with a grant, by holding the call for a person, or with a refusal. */
export function approvalsPlugin(
  queue: ApprovalQueue,
  redactor: Redactor,
  key: string,
  hub: () => Promise<HubApprovals>,
  isEmbedded = false,
): Plugin {
  async function answer(pending: Readonly<Settlement>): Promise<Approval> {
    const { context, startedAt } = pending;
    const digest = digestOf(pending, key);
    if (isReserved(context.findings))
      return (await hub()).answer(pending, { digest, call: describeCall(pending, redactor) });
    if (isEmbedded) return { granted: false };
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
