import * as z from 'zod';
import { EFFECTS } from '../hooks/finding.js';
import type { Redactor } from '../secrets/index.js';
import { FIELD_NAMES, FIELDS, termsOf, type FieldName } from './fields.js';
import { RECORD_KINDS, type AuditRecord } from './record.js';

export const MAX_PAGE_SIZE = 1000;
export const DEFAULT_PAGE_SIZE = 100;

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const isoTime = z.union([z.iso.date(), z.iso.datetime({ offset: true, local: true })]);

/** Milliseconds for a text such as `90m`, `2h` or `7d`. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = /^(\d{1,4}(?:\.\d+)?) ?([smhdw])$/.exec(text) ?? [];
  return unit ? Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS] : undefined;
}

/** Records are stamped in UTC, so a date or time without a zone is in UTC too. */
const moment = z.string().transform((given, context) => {
  const ago = parseDuration(given);
  if (ago !== undefined) return new Date(Date.now() - ago).toISOString();
  const text = given.replace(' ', 'T').replace(/(T\d\d:\d\d)(?=$|[Z+-])/, '$1:00');
  if (isoTime.safeParse(text).success)
    return new Date(/T[\d:.]+$/.test(text) ? `${text}Z` : text).toISOString();
  context.addIssue('expected an age (30m, 2h, 7d), a date (2027-01-31) or a time (2027-01-31T09:00Z)');
  return z.NEVER;
});

function anyOf<Value extends z.ZodType>(value: Value, description: string, error?: string) {
  return z
    .union([value, z.array(value).min(1).max(MAX_PAGE_SIZE)], { error })
    .optional()
    .describe(description);
}
const texts = (description: string) => anyOf(z.string().min(1).max(4096), description);
const choice = (values: readonly string[], description: string) =>
  anyOf(z.enum(values), description, `expected one of ${values.join(', ')}`);

/** Different filters must all match. Of several values for one filter, any may. */
export const auditFilterSchema = z.strictObject({
  since: moment.optional().describe('from this age (2h, 7d), UTC date or time on'),
  until: moment.optional().describe('before this age, UTC date or time'),
  user: texts('the user'),
  host: texts('the agent host, such as claude-code'),
  session: texts("the agent's session (taskId)"),
  tool: texts("the tool, by its neutral name or the host's"),
  effect: choice(EFFECTS, 'deny, ask, allow or pass'),
  rule: texts('a rule that spoke'),
  path: texts('a file or directory; a relative one matches anywhere in a path'),
  networkHost: texts('a network host, with its subdomains'),
  text: texts('text in a command, arguments, reason or result, in any letter case'),
  kind: choice(RECORD_KINDS, 'decision, outcome or event'),
  hook: texts('the hook'),
  event: texts("an event's name"),
  call: texts('a callKey or callId'),
  log: texts("a log's id: on a hub, one machine's records"),
  id: texts("a record's id"),
} satisfies Record<FieldName | 'since' | 'until', z.ZodType>);

export const auditQuerySchema = auditFilterSchema.extend({
  order: z.enum(['newest', 'oldest']).optional().describe('which come first; newest by default'),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).optional().describe('records in a page'),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, 'expected the nextCursor of an earlier page')
    .optional()
    .describe('where the last page ended'),
});

/** As the schemas give them: `since` and `until` are ISO times. */
export type AuditFilter = z.output<typeof auditFilterSchema>;
/** A cursor is the `seq` of the record after which to go on. */
export type AuditQuery = z.output<typeof auditQuerySchema>;

/** Records hold placeholders, so a search for a secret becomes a search for its placeholder. */
export function withoutSecrets<Filter extends AuditFilter>(filter: Filter, redactor: Redactor): Filter {
  if (filter.text === undefined) return filter;
  const texts = [filter.text].flat().flatMap((text) => [text, redactor.text(text)]);
  return { ...filter, text: [...new Set(texts)] };
}

export interface Condition {
  field: FieldName;
  needles: string[];
}

export function conditionsOf(filter: AuditFilter): Condition[] {
  return FIELD_NAMES.flatMap((field) => {
    const wanted = filter[field];
    return wanted === undefined ? [] : { field, needles: [wanted].flat().map(FIELDS[field].needle) };
  });
}

/** Whether a record's text could match. It spares a search the parsing of most records that have no index. */
export function textCheckOf(filter: AuditFilter): (body: string) => boolean {
  const plainRun = (wanted: string) => /[\w.-]+/.exec(wanted.replace(/^\.[\\/]/, ''))?.[0] ?? '';
  const required = FIELD_NAMES.filter((field) => field !== 'text' && field !== 'networkHost')
    .map((field) => [filter[field] ?? []].flat().map(plainRun))
    .filter((runs) => runs.length > 0);
  return (body) => required.every((runs) => runs.some((run) => body.includes(run)));
}

export function overlaps({ since, until }: AuditFilter, earliest: string, latest: string): boolean {
  return (!since || latest >= since) && (!until || earliest < until);
}

export function meets(record: AuditRecord, { field, needles }: Condition): boolean {
  const lines = `\n${termsOf(record, field).join('\t\n')}\t`;
  return needles.some((needle) => lines.includes(needle));
}
