import { HookgateError } from '../../src/errors.js';
import type { Actor, ApprovalRequest, Scope } from './schema.js';

// What a gateway's queue and a hub's have in common.

const MINUTE_MS = 60_000;
export const LIFETIME_MS = { pending: 60 * MINUTE_MS, once: 15 * MINUTE_MS, session: 12 * 60 * MINUTE_MS };
export const CLOSED_KEPT = 200;
/** A watcher still counts between two of its polls, and while its page reloads. */
export const WATCHER_GRACE_MS = 2000;

export type Verb = 'approve' | 'reject' | 'revoke';
export type Choice = Actor & { note?: string; scope?: Scope };
export type ApprovalEvent = 'requested' | 'approved' | 'rejected' | 'revoked' | 'expired';

const TRANSITIONS = {
  approve: { from: 'pending', to: 'approved' },
  reject: { from: 'pending', to: 'rejected' },
  revoke: { from: 'approved', to: 'revoked' },
} as const;

export const fromNow = (milliseconds: number) => new Date(Date.now() + milliseconds).toISOString();
export const isOpen = ({ status }: Pick<ApprovalRequest, 'status'>) =>
  status === 'pending' || status === 'approved';

export const noSuchApproval = () =>
  new HookgateError('not_found', 'There is no such approval. `hookgate approvals list` shows the ids.');

/** The approval as a person's choice leaves it. */
export function decided(approval: ApprovalRequest, verb: Verb, { scope = 'once', ...choice }: Choice) {
  const { from, to: status } = TRANSITIONS[verb];
  if (approval.status !== from)
    throw new HookgateError(
      'conflict',
      `Cannot ${verb} ${approval.id}: it is ${approval.status}, not ${from}.`,
    );
  if (scope === 'session' && !approval.taskId)
    throw new HookgateError(
      'invalid_request',
      'This call names no session, so it can only be approved once.',
    );

  const decision = { ...choice, time: fromNow(0) };
  return verb === 'approve'
    ? { ...approval, status, decision: { ...decision, scope }, expiresAt: fromNow(LIFETIME_MS[scope]) }
    : { ...approval, status, decision };
}
