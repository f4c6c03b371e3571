import { setImmediate as nextTurn } from 'node:timers/promises';
import { sql, type Kysely } from 'kysely';
import { HookgateError } from '../errors.js';
import type { Tables } from './database.js';
import { conditionsOf, DEFAULT_PAGE_SIZE, meets, overlaps, textCheckOf, type AuditQuery } from './filter.js';
import { readRecord, type AuditRecord, type StoredRecord } from './record.js';
import { asBuffer, firstSeqOf, offsetsWith, SEGMENT_SIZE, segmentOf, TIME_RANGE } from './segment.js';

const RECORDS_AT_ONCE = 128;
/** A larger record is read alone, which bounds the memory of a batch. */
const BATCHED_BYTES = 128 * 1024;
/** A page of unusually large records ends early, which bounds the memory of whoever pages through them. */
const MAX_PAGE_CHARACTERS = 16_000_000;

export interface StoredPage {
  records: StoredRecord[];
  nextCursor?: string;
}

/** The first and last `seq` in the store. An empty store ends at 0. */
export async function boundsOf(db: Kysely<Tables>): Promise<{ first: number; last: number }> {
  const edge = (direction: 'asc' | 'desc') =>
    db.selectFrom('records').select('seq').orderBy('seq', direction).limit(1).executeTakeFirst();
  return { first: (await edge('asc'))?.seq ?? 1, last: (await edge('desc'))?.seq ?? 0 };
}

/**
 * The segments from that of `from` to that of `to`, in runs of up to `most`. It leaps over what is empty, since one
 * damaged `seq` can put the end of the store billions of segments away.
 */
export async function* segmentRuns(db: Kysely<Tables>, from: number, to: number, most: number) {
  const step = from <= to ? 1 : -1;
  // Most pages are full after a segment or two, so the runs start small.
  for (let at = from, longest = 1; ; longest = Math.min(2 * longest, most)) {
    const length = Math.min(longest, Math.abs(segmentOf(to) - segmentOf(at)) + 1);
    yield Array.from({ length }, (_, index) => segmentOf(at) + index * step);
    const beyond = firstSeqOf(segmentOf(at) + length * step) + (step > 0 ? 0 : SEGMENT_SIZE - 1);
    if ((to - beyond) * step < 0) return;
    await nextTurn();
    const next = await db
      .selectFrom('records')
      .select('seq')
      .where('seq', step > 0 ? '>=' : '<=', beyond)
      .orderBy('seq', step > 0 ? 'asc' : 'desc')
      .limit(1)
      .executeTakeFirst();
    if (!next || (to - next.seq) * step < 0) return;
    if ((next.seq - beyond) * step < 0)
      throw new HookgateError(
        'internal',
        'The audit is damaged: its records are out of order. Run `hookgate audit verify`.',
      );
    at = next.seq;
  }
}

/** The records that exist at these places, in this order, a few at a time. */
export async function* recordsAt(db: Kysely<Tables>, seqs: number[]): AsyncGenerator<StoredRecord[]> {
  const ifSmall = sql<string | null>`CASE WHEN octet_length(body) <= ${sql.lit(BATCHED_BYTES)} THEN body END`;
  for (let at = 0; at < seqs.length; at += RECORDS_AT_ONCE) {
    const wanted = seqs.slice(at, at + RECORDS_AT_ONCE);
    const rows = await db
      .selectFrom('records')
      .select(['seq', ifSmall.as('body')])
      .where('seq', 'in', wanted)
      .execute();
    const bodies = new Map(rows.map(({ seq, body }) => [seq, body]));
    const batch: StoredRecord[] = [];
    for (const seq of wanted) {
      const body = bodies.get(seq);
      if (typeof body === 'string') batch.push({ seq, body });
      else if (body === null) {
        yield batch.splice(0);
        yield await db.selectFrom('records').select(['seq', 'body']).where('seq', '=', seq).execute();
      }
    }
    yield batch;
  }
}

export function indexRows(db: Kysely<Tables>, field: string, segments: number[]) {
  return db
    .selectFrom('search_index')
    .select(['segment', 'terms'])
    .where('field', '=', field)
    .where('segment', 'in', segments)
    .execute();
}

/** How a search reads the index. A database across a network wants fewer, smaller replies. */
export interface IndexSource {
  segmentsAtOnce: number;
  /** A row that has none of the `needles` may come back with empty terms. */
  rows(field: string, segments: number[], needles?: string[]): ReturnType<typeof indexRows>;
}

/** The segments that may hold a match, each with the offsets that may, or `undefined` for all of them. */
async function narrow(index: IndexSource, query: AuditQuery, segments: number[]) {
  const candidates = new Map<number, Uint8Array | undefined>(segments.map((segment) => [segment, undefined]));
  if (query.since || query.until)
    for (const { segment, terms } of await index.rows(TIME_RANGE, segments)) {
      const [earliest = '', latest = ''] = asBuffer(terms).toString().split(' ');
      if (!overlaps(query, earliest, latest)) candidates.delete(segment);
    }
  for (const { field, needles } of conditionsOf(query)) {
    if (candidates.size === 0) break;
    const needleBytes = needles.map((needle) => Buffer.from(needle));
    for (const { segment, terms } of await index.rows(field, [...candidates.keys()], needles)) {
      const offsets = offsetsWith(asBuffer(terms), needleBytes, candidates.get(segment));
      if (offsets) candidates.set(segment, offsets);
      else candidates.delete(segment);
    }
  }
  return candidates;
}

/** The places between `first` and `last` that the index cannot rule out, a segment at a time and in order. */
async function* candidateSeqs(
  db: Kysely<Tables>,
  index: IndexSource,
  query: AuditQuery,
  first: number,
  last: number,
) {
  if (first > last) return;
  const [from, to] = query.order === 'oldest' ? [first, last] : [last, first];
  for await (const segments of segmentRuns(db, from, to, index.segmentsAtOnce))
    for (const [segment, offsets] of await narrow(index, query, segments)) {
      const seqs: number[] = [];
      for (let offset = 0, seq = firstSeqOf(segment); offset < SEGMENT_SIZE; offset++, seq++)
        if (seq >= first && seq <= last && (!offsets || offsets[offset])) seqs.push(seq);
      yield query.order === 'oldest' ? seqs : seqs.reverse();
    }
}

/** Every match after the cursor and up to `through`. The index only proposes: the record itself decides. */
async function* matches(db: Kysely<Tables>, index: IndexSource, query: AuditQuery, through: number) {
  let { first, last } = await boundsOf(db);
  if (query.cursor && query.order === 'oldest') first = Math.max(first, Number(query.cursor) + 1);
  else if (query.cursor) last = Math.min(last, Number(query.cursor) - 1);

  const conditions = conditionsOf(query);
  const couldMatch = textCheckOf(query);
  const isFiltered = conditions.length > 0 || query.since || query.until;
  const isMatch = (record: AuditRecord) =>
    overlaps(query, record.time, record.time) && conditions.every((condition) => meets(record, condition));

  for await (const seqs of candidateSeqs(db, index, query, first, Math.min(last, through)))
    for await (const records of recordsAt(db, seqs))
      yield isFiltered
        ? records.filter((stored) => couldMatch(stored.body) && isMatch(readRecord(stored)))
        : records;
}

export async function searchPage(
  db: Kysely<Tables>,
  query: AuditQuery,
  through = Infinity,
  index: IndexSource = { segmentsAtOnce: 32, rows: (field, segments) => indexRows(db, field, segments) },
): Promise<StoredPage> {
  const records: StoredRecord[] = [];
  let characters = 0;
  for await (const batch of matches(db, index, query, through))
    for (const record of batch) {
      if (records.length === (query.limit ?? DEFAULT_PAGE_SIZE) || characters > MAX_PAGE_CHARACTERS)
        return { records, nextCursor: String(records.at(-1)?.seq) };
      records.push(record);
      characters += record.body.length;
    }
  return { records };
}
