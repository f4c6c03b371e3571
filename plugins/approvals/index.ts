import type { Logger } from 'pino';
import type { NewRecord } from '../../src/audit/record.js';
import { messageOf } from '../../src/errors.js';
import type { Redactor } from '../../src/secrets/index.js';
import type { StateDirectory } from '../../src/state/directory.js';
import type { Instruments } from '../metrics/instruments.js';
import { approvalsPlugin } from './approver.js';
import { ApprovalQueue } from './queue.js';
import { recordOf } from './record.js';
import type { HubApprovals } from './reserved.js';
import { ApprovalStore } from './store.js';
import { announce } from './webhook.js';

const KEY_FILE = 'approvals.key';
const SWEEP_MS = 15_000;
const FOLLOW_MS = 3000;

interface ApprovalsOptions {
  state: StateDirectory;
  redactor: Redactor;
  instruments: Instruments;
  log: Logger;
  /** Resolves once the record is durable. */
  append(this: void, record: NewRecord): Promise<unknown>;
  webhook?: string;
  isEmbedded?: boolean;
}

export function openApprovals({
  state,
  redactor,
  instruments,
  log,
  append,
  webhook,
  isEmbedded,
}: ApprovalsOptions) {
  const store = new ApprovalStore(state, (file) => log.warn({ file }, 'unreadable approval left out'));
  const queue = new ApprovalQueue(store, async (event, approval) => {
    await append(recordOf(event, approval));
    instruments.approvals.inc({ event });
    if (approval.decision && (event === 'approved' || event === 'rejected')) {
      const waitedMs = Date.parse(approval.decision.time) - Date.parse(approval.requestedAt);
      instruments.approvalSeconds.observe(waitedMs / 1000);
    }
    if (event === 'requested' && webhook)
      announce(webhook, approval).catch((error: Error) => {
        instruments.approvalWebhookFailures.inc();
        // The path of a webhook's URL is its secret.
        const problem = messageOf(error.cause ?? error).replaceAll(webhook, 'the webhook');
        log.warn({ problem }, 'approval webhook failed');
      });
  });
  Object.assign(instruments.approvalsPending, {
    collect: () => instruments.approvalsPending.set(queue.list('pending').approvals.length),
  });
  const sweeper = setInterval(() => {
    queue.sweep().catch((err: unknown) => log.error({ err }, 'expired approvals could not be recorded'));
  }, SWEEP_MS).unref();

  let loading: Promise<HubApprovals> | undefined;
  const hub = () =>
    (loading ??= import('./reserved.js').then(({ HubApprovals }) => new HubApprovals(state, queue)));
  let following: Promise<void> | undefined;
  const follower = setInterval(() => {
    if (!queue.awaitsHub) return;
    following ??= hub()
      .then((approvals) => approvals.follow())
      .catch((error: unknown) => log.debug({ problem: messageOf(error) }, "the hub's approvals are unknown"))
      .finally(() => (following = undefined));
  }, FOLLOW_MS).unref();

  return {
    queue,
    plugin: approvalsPlugin(queue, redactor, state.secret(KEY_FILE), hub, isEmbedded),
    close(this: void) {
      clearInterval(sweeper);
      clearInterval(follower);
      queue.stopWaiting();
    },
  };
}
