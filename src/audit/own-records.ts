import * as z from 'zod';
import { EFFECTS, findingSchema } from '../hooks/finding.js';
import { MAX_PAGE_SIZE } from './filter.js';
import type { AuditReader } from './reader.js';
import { auditRecordSchema, type AuditRecord } from './record.js';

const words = z.string().min(1).max(4096).optional();

export const ownQuerySchema = z.object({
  kind: z.enum(['decision', 'outcome']).optional(),
  effect: z.enum(EFFECTS).optional(),
  tool: words.describe("The host's name for the tool."),
  rule: words,
  text: words.describe('Text in the subject or a reason, in any letter case.'),
  order: z.enum(['newest', 'oldest']).optional().describe('Which come first; newest by default.'),
  limit: z.int().min(1).max(MAX_PAGE_SIZE).default(100),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, 'expected the nextCursor of an earlier page')
    .optional(),
});

/**
 * What an agent may see of a record: what it did, and what it was told. The rest is for the security team: results,
 * which may have been withheld, the policy's input, rules that only monitor, plugins' notes and who approved.
 */
const ownRecordSchema = auditRecordSchema
  .pick({ id: true, time: true, callKey: true, callId: true, subject: true, effect: true })
  .extend({
    ...auditRecordSchema.pick({ status: true, exitCode: true, durationMs: true }).shape,
    kind: ownQuerySchema.shape.kind.unwrap(),
    tool: z.string().optional(),
    findings: z.array(findingSchema.omit({ waiver: true })),
    approvalId: z.string().optional(),
  });

export const ownPageSchema = z.object({
  records: z.array(ownRecordSchema),
  nextCursor: z.string().optional(),
});

export type OwnQuery = z.input<typeof ownQuerySchema>;
export type OwnRecord = z.output<typeof ownRecordSchema>;
export type OwnPage = z.output<typeof ownPageSchema>;

function viewOf(record: AuditRecord): OwnRecord {
  return ownRecordSchema.parse({
    ...record,
    tool: record.hostTool ?? record.tool,
    findings: record.findings?.filter(({ waiver }) => !waiver) ?? [],
    approvalId: record.approval?.id,
  });
}

function matches(record: OwnRecord, { kind, effect, tool, rule, text }: OwnQuery): boolean {
  const texts = [record.subject, ...record.findings.map(({ reason }) => reason)];
  return (
    (!kind || record.kind === kind) &&
    (!effect || record.effect === effect) &&
    (!tool || record.tool === tool) &&
    (!rule || record.findings.some((finding) => finding.rule === rule)) &&
    (!text || texts.some((each) => each?.toLowerCase().includes(text.toLowerCase())))
  );
}

/**
 * The records of `taskId` that were submitted with the caller's read key. Filters apply to the agent's view and not
 * in the store, so that neither a match nor a cursor tells anything about a field or a record that it may not see.
 */
export async function ownRecords(
  reader: Pick<AuditReader, 'query'>,
  { taskId, readKeyDigest }: { taskId: string; readKeyDigest: string },
  query: z.output<typeof ownQuerySchema>,
): Promise<OwnPage> {
  const records: OwnRecord[] = [];
  let { cursor } = query;
  let last = 0;
  do {
    const page = await reader.query({
      session: taskId,
      kind: ['decision', 'outcome'],
      order: query.order,
      limit: 250,
      cursor,
    });
    for (const record of page.records) {
      // A record without a call is the plugin's own business, such as setting up the environment.
      if (record.readKeyDigest !== readKeyDigest || record.taskId !== taskId || !record.callKey) continue;
      const view = viewOf(record);
      if (!matches(view, query)) continue;
      if (records.length === query.limit) return { records, nextCursor: String(last) };
      records.push(view);
      last = record.seq;
    }
    cursor = page.nextCursor;
  } while (cursor);
  return { records };
}
