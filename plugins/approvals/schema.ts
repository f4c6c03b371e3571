import * as z from 'zod';
import { actionFactsSchema } from '../../src/facts/schema.js';
import { findingSchema } from '../../src/hooks/finding.js';

export const APPROVAL_STATUSES = ['pending', 'approved', 'used', 'rejected', 'revoked', 'expired'] as const;
export type ApprovalStatus = (typeof APPROVAL_STATUSES)[number];

/** Whoever made a change, and the credential that let them. */
export const actorSchema = z.object({ by: z.string(), via: z.string() });
export type Actor = z.infer<typeof actorSchema>;

export const scopeSchema = z
  .enum(['once', 'session'])
  .describe('One pass, or the same call for the rest of its session.');
export type Scope = z.infer<typeof scopeSchema>;

const decisionSchema = actorSchema.extend({
  time: z.iso.datetime(),
  note: z.string().optional(),
  scope: scopeSchema.optional(),
});
export type Decision = z.infer<typeof decisionSchema>;

/** What an approver is shown of a call. Secrets are redacted. */
export const heldCallSchema = z.object({
  host: z.string(),
  user: z.string(),
  taskId: z.string().optional(),
  callKey: z.string().optional().describe('Of the first attempt.'),
  cwd: z.string(),
  tool: z.string(),
  subject: z.string().describe('The command, paths, URLs or name.'),
  args: z.string().optional().describe('The arguments as JSON, where `subject` is not all of them.'),
  findings: z.array(findingSchema).describe('Why it asks.'),
  ...actionFactsSchema.omit({ commands: true }).shape,
  warnings: z.array(z.string()).describe('What the approver cannot see of the call. Show them with it.'),
});
export type HeldCall = z.infer<typeof heldCallSchema>;

export const approvalSchema = heldCallSchema.extend({
  id: z.string(),
  status: z.enum(APPROVAL_STATUSES),
  machine: z.object({ id: z.string(), name: z.string() }).optional().describe('On a hub, where the call is.'),
  requestedAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().describe('When the request, or the grant, lapses.'),
  decision: decisionSchema.optional(),
  earlierRejection: decisionSchema.optional().describe('Set when the same call was rejected before.'),
});
export type ApprovalRequest = z.infer<typeof approvalSchema>;

export const approvalListSchema = z.object({
  approvals: z.array(
    approvalSchema.extend({
      waiting: z.boolean().describe('The call is held now. Otherwise the agent has to try again.'),
    }),
  ),
  version: z.string().describe('Changes whenever an approval does.'),
});
export type ApprovalList = z.infer<typeof approvalListSchema>;
export type ListedApproval = ApprovalList['approvals'][number];
