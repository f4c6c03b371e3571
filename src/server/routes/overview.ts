import * as z from 'zod';
import { verifierStatusSchema, type VerifierStatus } from '../../audit/background-verifier.js';
import { parseDuration } from '../../audit/filter.js';
import type { AuditReader } from '../../audit/index.js';
import { auditSummarySchema } from '../../audit/summary.js';
import { VERSION } from '../../package.js';
import { defineRoute as gatewayRoute, routesOn } from '../route.js';

interface Audited {
  audit: Pick<AuditReader, 'head' | 'summary'>;
  verifier: { status: VerifierStatus | Promise<VerifierStatus>; start(): unknown };
}
const defineRoute = routesOn<Audited>();

export const statusSchema = z.object({
  version: z.string(),
  name: z.string().optional().describe('Who is signed in.'),
  readOnly: z.boolean().optional().describe("True for a hub's viewer."),
  lastSeq: z.int().describe('Of the newest audit record.'),
  obstacle: z.string().optional().describe('Why every call is being refused, if it is.'),
  policy: z
    .object({
      revision: z.string(),
      mode: z.string(),
      activatedAt: z.iso.datetime(),
      failure: z.string().optional().describe('Why the latest edit does not load.'),
    })
    .optional()
    .describe('A hub has none of its own.'),
});
export type Status = z.infer<typeof statusSchema>;

const status = gatewayRoute({
  method: 'get',
  path: '/v1/status',
  summary: 'The state of the gateway, its policy and its audit',
  access: 'admin',
  reply: statusSchema,
  async handle({ gateway, principal }): Promise<Status> {
    const { revision, mode, activatedAt, failure } = gateway.policy.status;
    return {
      version: VERSION,
      name: principal.name,
      lastSeq: (await gateway.audit.head()).last,
      obstacle: gateway.obstacle(),
      policy: { revision, mode, activatedAt, failure: failure?.message },
    };
  },
});

const summarySchema = auditSummarySchema.extend({
  since: z.iso.datetime().describe('Where the first bucket starts. The last one holds the present.'),
  bucketSeconds: z.number(),
});
export type Summary = z.infer<typeof summarySchema>;

const summary = defineRoute({
  method: 'get',
  path: '/v1/audit/summary',
  summary: 'Count verdicts over time, by rule and by host',
  access: 'admin',
  query: z.strictObject({
    bucket: z
      .string()
      .transform((text) => parseDuration(text) ?? 0)
      .refine((ms) => ms >= 1000 && ms <= 604_800_000, 'expected from 1s to 7d, such as 30m')
      .prefault('1h'),
    buckets: z.coerce.number().int().min(1).max(200).default(24),
  }),
  reply: summarySchema,
  async handle({ gateway, query: { bucket: width, buckets: count } }): Promise<Summary> {
    const start = (Math.floor(Date.now() / width) + 1 - count) * width;
    const counts = await gateway.audit.summary({ start, width, count });
    return { since: new Date(start).toISOString(), bucketSeconds: width / 1000, ...counts };
  },
});

const verification = defineRoute({
  method: 'get',
  path: '/v1/audit/verification',
  summary: 'How the last verification of the audit went',
  access: 'admin',
  reply: verifierStatusSchema,
  handle: ({ gateway }) => gateway.verifier.status,
});

const verify = defineRoute({
  ...verification,
  method: 'post',
  summary: 'Start to verify the whole audit, unless that is under way',
  async handle({ gateway: { verifier } }) {
    await verifier.start();
    return verifier.status;
  },
});

/** A hub serves these too. */
export const auditOverviewRoutes = [summary, verification, verify];
export const overviewRoutes = [status, ...auditOverviewRoutes];
