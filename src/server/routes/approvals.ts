import * as z from 'zod';
import type { Verb } from '../../../plugins/approvals/decide.js';
import type { ApprovalDesk } from '../../../plugins/approvals/queue.js';
import {
  APPROVAL_STATUSES,
  approvalListSchema,
  approvalSchema,
  scopeSchema,
} from '../../../plugins/approvals/schema.js';
import { HookgateError } from '../../errors.js';
import type { Redactor } from '../../secrets/index.js';
import { hangUpSignal } from '../hang-up.js';
import { routesOn } from '../route.js';

const defineRoute = routesOn<{ approvals: ApprovalDesk; redactor: Pick<Redactor, 'value'> }>();

export const waitSeconds = z.coerce.number().min(0).max(50).optional();

export const listRoute = defineRoute({
  method: 'get',
  path: '/v1/approvals',
  summary: 'List approvals, oldest first',
  access: 'admin',
  query: z.strictObject({
    status: z.enum([...APPROVAL_STATUSES, 'all']).default('pending'),
    wait: waitSeconds.describe('Watch for up to this many seconds. Calls are held while someone watches.'),
    version: z.string().optional().describe('With `wait`: answer once the list is no longer this version.'),
  }),
  reply: approvalListSchema,
  async handle({ gateway: { approvals }, query: { status, wait, version }, principal, response }) {
    if (wait) await approvals.watch(version, wait * 1000, hangUpSignal(response), principal.role === 'admin');
    return approvals.list(status);
  },
});

const decisionSchema = z.strictObject({
  note: z.string().trim().max(2000).optional().describe('Why. The agent is told the note of a rejection.'),
  by: z
    .string()
    .trim()
    .min(1)
    .max(200)
    .optional()
    .describe('Who decides, where the credential names no one.'),
});

function decisionRoute(
  verb: Verb,
  summary: string,
  body: z.ZodType<z.infer<typeof decisionSchema> & { scope?: z.infer<typeof scopeSchema> }>,
) {
  return defineRoute({
    method: 'post',
    path: `/v1/approvals/:id/${verb}`,
    summary,
    access: 'admin',
    body,
    reply: approvalSchema,
    handle({ gateway: { approvals, redactor }, body: { by = 'admin', note, scope }, request, principal }) {
      const decision = { by: principal.name ?? by, via: principal.via, note: note || undefined, scope };
      return approvals.decide(String(request.params.id), verb, redactor.value(decision));
    },
  });
}

const outcome = defineRoute({
  method: 'get',
  path: '/v1/calls/approvals/:id',
  summary: 'The status of the approval that a refusal named. This does not count as watching',
  access: 'agent',
  query: z.strictObject({ wait: waitSeconds.describe('Wait up to this many seconds while it is pending.') }),
  reply: approvalSchema.pick({ id: true, status: true }).extend({
    note: z.string().optional().describe('The note of a rejection.'),
  }),
  async handle({ gateway: { approvals }, query: { wait = 0 }, principal, request, response }) {
    if (principal.user && principal.user !== (await approvals.outcome(String(request.params.id), 0)).user)
      throw new HookgateError('forbidden', "This approval is for another user's call.");
    const { id, status, decision } = await approvals.outcome(
      String(request.params.id),
      wait * 1000,
      hangUpSignal(response),
    );
    // A gateway that is stopping answers at once, and a kept connection would let the client ask in a tight loop.
    if (status === 'pending') response.setHeader('connection', 'close');
    return { id, status, note: status === 'rejected' ? decision?.note : undefined };
  },
});

export const decisionRoutes = [
  decisionRoute('approve', 'Grant a pending call', decisionSchema.extend({ scope: scopeSchema.optional() })),
  decisionRoute('reject', 'Refuse a pending call', decisionSchema),
  decisionRoute('revoke', 'Withdraw a grant', decisionSchema),
];

export const approvalRoutes = [listRoute, ...decisionRoutes, outcome];
