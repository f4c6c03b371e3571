import type { NewRecord } from '../../src/audit/record.js';
import { clip } from '../../src/audit/shorten.js';
import { isReserved } from '../../src/hooks/finding.js';
import type { ApprovalEvent } from './decide.js';
import type { ApprovalRequest } from './schema.js';

const RECORDED_CHARACTERS = 2000;

export function recordOf(event: ApprovalEvent, approval: ApprovalRequest): NewRecord {
  const { id, host, user, taskId, callKey, tool, subject, files, findings, warnings, decision, expiresAt } =
    approval;
  // A patch holds the contents of files, which the audit does not keep.
  const what = tool === 'patch' ? files.map(({ path }) => path).join(' ') : subject;
  return {
    kind: 'event',
    event: `approval.${event}`,
    host,
    user,
    taskId,
    callKey,
    tool,
    subject: clip(what, RECORDED_CHARACTERS),
    details: {
      approvalId: id,
      rules: [...new Set(findings.map(({ rule }) => rule))],
      ...(isReserved(findings) && { approver: 'hub' }),
      ...(warnings.length > 0 && { warnings }),
      ...(event !== 'expired' && decision),
      ...((event === 'requested' || event === 'approved') && { expiresAt }),
    },
  };
}
