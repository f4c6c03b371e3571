import { conditionsOf, DEFAULT_PAGE_SIZE, meets, type AuditQuery } from './filter.js';
import type { AuditReader } from './reader.js';
import { GAP_EVENT, type AuditRecord } from './record.js';

const DAY_MS = 86_400_000;

/** The records of one call, or one record that belongs to no call. */
export interface Story {
  /** Oldest first. */
  records: [AuditRecord, ...AuditRecord[]];
  /** The verdict that counted. */
  decision?: AuditRecord;
  /** One outcome, although a shell call can have a record from each of two after hooks. */
  outcome?: AuditRecord;
  gaps: AuditRecord[];
}

const storyKey = (record: AuditRecord) => record.callKey ?? record.id;

function storyOf(records: Story['records']): Story {
  const decisions = records.filter(({ kind }) => kind === 'decision');
  const outcomes = records.filter(({ kind }) => kind === 'outcome');
  return {
    records,
    decision:
      decisions.findLast(({ effect }) => effect === 'deny') ??
      decisions.findLast(({ effect, findings }) => effect !== 'pass' || findings?.length) ??
      decisions.at(-1),
    outcome: outcomes.findLast(({ exitCode }) => exitCode !== undefined) ?? outcomes.at(-1),
    gaps: records.filter(({ event }) => event === GAP_EVENT),
  };
}

/** Oldest first. */
export function storiesOf(records: AuditRecord[]): Story[] {
  const groups = new Map<string, Story['records']>();
  for (const record of records.toSorted((left, right) => left.seq - right.seq)) {
    const group = groups.get(storyKey(record));
    if (group) group.push(record);
    else groups.set(storyKey(record), [record]);
  }
  return [...groups.values()].map(storyOf);
}

/** Adds the other records of the same calls, from up to a day either side. */
export async function wholeStories(reader: AuditReader, records: AuditRecord[]): Promise<Story[]> {
  const all = new Map(records.map((record) => [record.seq, record]));
  const ofCalls = records.filter(({ callKey }) => callKey);
  if (ofCalls.length > 0) {
    const times = ofCalls.map(({ time }) => Date.parse(time)).sort((left, right) => left - right);
    const sessions = [...new Set(ofCalls.map(({ taskId }) => taskId))];
    const related = reader.stream({
      call: [...new Set(ofCalls.map(storyKey))],
      session: sessions.every((session) => session !== undefined) ? sessions : undefined,
      since: new Date((times[0] ?? 0) - DAY_MS).toISOString(),
      until: new Date((times.at(-1) ?? 0) + DAY_MS).toISOString(),
    });
    for await (const record of related) all.set(record.seq, record);
  }
  return storiesOf([...all.values()]);
}

/** The newest `limit` stories that have a matching record. A story is on the page of its newest match. */
export async function storyPage(
  reader: AuditReader,
  query: AuditQuery,
): Promise<{ stories: Story[]; nextCursor?: string }> {
  const { limit = DEFAULT_PAGE_SIZE } = query;
  const newest = new Map<string, AuditRecord>();
  let nextCursor: string | undefined;
  let { cursor } = query;
  do {
    const page = await reader.query({ ...query, order: 'newest', cursor });
    for (const record of page.records) {
      if (newest.has(storyKey(record))) continue;
      if (newest.size < limit) newest.set(storyKey(record), record);
      else nextCursor ??= String(record.seq + 1);
    }
    cursor = page.nextCursor;
  } while (cursor && !nextCursor);

  const conditions = conditionsOf(query);
  const wasShown = (record: AuditRecord) =>
    record.seq >= Number(query.cursor ?? Infinity) &&
    record.time < (query.until ?? '~') &&
    conditions.every((condition) => meets(record, condition));
  const stories = await wholeStories(reader, [...newest.values()]);
  return { stories: stories.filter(({ records }) => !records.some(wasShown)), nextCursor };
}
