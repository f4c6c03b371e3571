import { conditionsOf, DEFAULT_PAGE_SIZE, meets, type AuditQuery } from './filter.js';
import type { AuditReader } from './reader.js';
import type { AuditRecord } from './record.js';
import { storiesOf, storyKey, type Story } from './story.js';

const DAY_MS = 86_400_000;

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
  return storiesOf([...all.values()].sort((left, right) => left.seq - right.seq));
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
