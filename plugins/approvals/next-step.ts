import { isReserved } from '../../src/hooks/finding.js';
import type { ApprovalRequest, Decision } from './schema.js';

const noteOf = (decision?: Decision) => (decision?.note ? ` Their note: ${decision.note}` : '');

/** What the agent is told of an approval that did not let its call through. */
export function nextStep({ id, findings, status, decision, earlierRejection }: ApprovalRequest): string {
  if (status === 'rejected' || status === 'revoked')
    return `A person rejected it (approval ${id}). Do not try it again or work around it.${noteOf(decision)}`;
  if (status === 'approved') return `Approval ${id} has just been granted. Make exactly the same call again.`;
  if (status === 'used') return `Approval ${id} was for one call, and an identical call has used it.`;
  if (status === 'expired') return `Approval ${id} has expired. Make the call again to ask anew.`;
  const waiting = isReserved(findings)
    ? `Approval ${id} is pending, and only an administrator of the organisation's hub can give it. Tell the user, ` +
      'who can ask one. Once it is approved, make exactly the same call again.'
    : `Approval ${id} is pending. Ask the user to run \`hookgate approvals approve ${id}\` in their own terminal, ` +
      'or to use `hookgate console`. Do not run these yourself. Once they have, make exactly the same call again.';
  return earlierRejection
    ? `${waiting}\nA person has rejected this call before.${noteOf(earlierRejection)}`
    : waiting;
}
