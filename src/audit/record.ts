import * as z from 'zod';
import { HookgateError } from '../errors.js';
import { EFFECTS, findingSchema } from '../hooks/finding.js';

export const RECORD_VERSION = 1;
export const RECORD_KINDS = ['decision', 'outcome', 'event'] as const;

/** Retention records what it removed in an event of this name. */
export const PRUNED_EVENT = 'audit.pruned';
/** An outcome showed that a host did not enforce a verdict. */
export const GAP_EVENT = 'enforcement.gap';

const object = z.record(z.string(), z.unknown());

export const bulkSchema = z
  .object({
    size: z.int().describe('Bytes of the original.'),
    digest: z.string().describe('SHA-256 of the text after redaction.'),
    excerpt: z.string(),
    redactions: z.array(z.string()).optional().describe('The redactions in the whole text.'),
  })
  .describe('What is kept of a file, a result or another bulky value.');

export const auditRecordSchema = z.object({
  v: z.literal(RECORD_VERSION),
  id: z.string(),
  logId: z.string(),
  seq: z.int().positive().describe('Place in the log, from 1 and without gaps.'),
  prev: z.string().optional().describe('Leaf hash of the record before. It shows where a log was changed.'),
  time: z.iso.datetime(),
  kind: z.enum(RECORD_KINDS),

  hook: z.string().optional(),
  host: z.string().optional(),
  user: z.string().optional(),
  userProven: z.boolean().optional().describe('Whether a token proved the user, or the host asserted it.'),
  workspace: z.string().optional(),
  taskId: z.string().optional().describe("The agent's session."),
  readKeyDigest: z
    .string()
    .optional()
    .describe('SHA-256 of the key with which the agent can read this record.'),
  callId: z.string().optional().describe("The host's id for the call."),
  callKey: z.string().optional().describe('Joins the records of one call.'),
  tool: z.string().optional().describe('The host-neutral name.'),
  hostTool: z.string().optional().describe("The host's own name."),
  subject: z.string().optional().describe('The command, paths, URLs or skill, for people to read.'),
  args: z.unknown().optional().describe("The call's arguments, or the hook's input if it has no call."),
  actionDigest: z.string().optional().describe('A keyed digest of what the call does.'),

  effect: z.enum(EFFECTS).optional(),
  message: z.string().optional().describe('What the agent was told.'),
  findings: z.array(findingSchema).optional(),
  approval: z
    .object({ granted: z.boolean(), id: z.string().optional(), message: z.string().optional() })
    .optional(),
  policyRevision: z.string().optional(),
  input: object.optional().describe('What the policy saw.'),
  fleetRevision: z.string().optional().describe("Of the fleet's policy, which judged the call as well."),
  fleetInput: object.optional().describe("What the fleet's policy saw, if that is not `input`."),
  shortened: z.literal(true).optional().describe('Parts of `input` were too bulky to keep whole.'),
  changes: object.optional().describe('What plugins changed. Variables and headers are only named.'),
  notes: object.optional(),
  failures: z
    .array(z.object({ pluginId: z.string(), hook: z.string(), failureMode: z.string(), message: z.string() }))
    .optional(),

  status: z.enum(['success', 'error']).optional(),
  exitCode: z.int().optional(),
  durationMs: z.number().optional(),
  result: bulkSchema.optional(),

  event: z.string().optional().describe('The name of an event, such as `policy.activated`.'),
  details: object.optional(),
});

export type Bulk = z.infer<typeof bulkSchema>;
export type AuditRecord = z.infer<typeof auditRecordSchema>;

/** A record before the log has given it its place. */
export type NewRecord = Omit<AuditRecord, 'v' | 'id' | 'logId' | 'seq' | 'prev' | 'time'> & { time?: string };

/** A record as the exact text that is hashed. */
export interface StoredRecord {
  seq: number;
  body: string;
}

/** `undefined` for a text that is no record, which only damage can produce. */
export function parseRecord(body: string): AuditRecord | undefined {
  try {
    const record = JSON.parse(body) as AuditRecord;
    return Number.isSafeInteger(record.seq) && typeof record.time === 'string' ? record : undefined;
  } catch {
    return undefined;
  }
}

export function readRecord({ seq, body }: StoredRecord): AuditRecord {
  const record = parseRecord(body);
  if (record) return record;
  throw new HookgateError('internal', `Audit record ${seq} is damaged. Run \`hookgate audit verify\`.`);
}
