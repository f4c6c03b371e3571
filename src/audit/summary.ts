import type { Kysely } from 'kysely';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { EFFECTS, type Effect } from '../hooks/finding.js';
import type { Tables } from './database.js';
import type { FieldName } from './fields.js';
import { GAP_EVENT, readRecord } from './record.js';
import { boundsOf, indexRows, recordsAt, segmentRuns } from './search.js';
import { asBuffer, firstSeqOf, SEGMENT_SIZE, SegmentBuilder, termsIn, TIME_RANGE } from './segment.js';

const SEGMENTS_AT_ONCE = 64;
const LISTED = 20;
const COUNTED_FIELDS: FieldName[] = ['effect', 'rule', 'host', 'event'];

/** Equal spans of time that follow one another from `start`, in milliseconds. */
export interface Buckets {
  start: number;
  width: number;
  count: number;
}

export const auditSummarySchema = z.object({
  verdicts: z
    .record(z.enum(EFFECTS), z.array(z.int()))
    .describe('For each effect, the count in each bucket.'),
  rules: z
    .array(z.object({ rule: z.string(), verdicts: z.int(), denied: z.int() }))
    .describe('The 20 that spoke in the most verdicts.'),
  hosts: z
    .array(z.object({ host: z.string(), verdicts: z.int(), denied: z.int(), lastSeen: z.iso.datetime() }))
    .describe('The 20 that got the most verdicts.'),
  gaps: z.int().describe('Outcomes that show a break in enforcement.'),
});
export type AuditSummary = z.infer<typeof auditSummarySchema>;

type Rows = Map<string, Uint8Array>;
type Counts = Map<string, { verdicts: number; denied: number; lastSeq: number }>;

class Tally {
  readonly verdicts: Record<Effect, number[]>;
  readonly rule: Counts = new Map();
  readonly host: Counts = new Map();
  gaps = 0;

  constructor(count: number) {
    const zeros = () => Array.from({ length: count }, () => 0);
    this.verdicts = { deny: zeros(), ask: zeros(), allow: zeros(), pass: zeros() };
  }

  /** `bucketAt` gives the bucket of the record at an offset, or -1 for one that lies outside them all. */
  add(segment: number, rows: Rows, bucketAt: (offset: number) => number): void {
    const terms = (field: string) => termsIn(rows.get(field) ?? new Uint8Array());
    const effects: (string | undefined)[] = Array.from({ length: SEGMENT_SIZE });
    for (const [effect, offsets] of terms('effect')) {
      const counts = this.verdicts[effect as Effect];
      for (const offset of offsets) {
        const bucket = bucketAt(offset);
        if (bucket < 0) continue;
        counts[bucket] = (counts[bucket] ?? 0) + 1;
        effects[offset] = effect;
      }
    }
    for (const field of ['rule', 'host'] as const)
      for (const [term, offsets] of terms(field)) {
        const counts = this[field].get(term) ?? { verdicts: 0, denied: 0, lastSeq: 0 };
        for (const offset of offsets) {
          if (!effects[offset]) continue;
          counts.verdicts++;
          if (effects[offset] === 'deny') counts.denied++;
          counts.lastSeq = firstSeqOf(segment) + offset;
        }
        if (counts.verdicts > 0) this[field].set(term, counts);
      }
    this.gaps +=
      terms('event')
        .get(GAP_EVENT)
        ?.filter((offset) => bucketAt(offset) >= 0).length ?? 0;
  }
}

const busiest = (counts: Counts) =>
  [...counts].sort(([, a], [, b]) => b.verdicts - a.verdicts).slice(0, LISTED);

/** Counts from the search index. Records are read only where a segment has no index or spans several buckets. */
export class Summariser {
  /** A full segment never changes, so the times of its records are read once. */
  readonly #times = new LRUCache<number, Float64Array>({ max: 1000 });

  constructor(private readonly db: Kysely<Tables>) {}

  async summarise(buckets: Buckets): Promise<AuditSummary> {
    const { first, last } = await boundsOf(this.db);
    const tally = new Tally(buckets.count);
    if (first <= last)
      for await (const segments of segmentRuns(this.db, first, last, SEGMENTS_AT_ONCE))
        await this.#add(tally, buckets, first, segments);

    const hosts: AuditSummary['hosts'] = [];
    for (const [host, { lastSeq, ...counts }] of busiest(tally.host))
      for await (const batch of recordsAt(this.db, [lastSeq]))
        hosts.push(...batch.map((stored) => ({ host, ...counts, lastSeen: readRecord(stored).time })));
    return {
      verdicts: tally.verdicts,
      rules: busiest(tally.rule).map(([rule, { verdicts, denied }]) => ({ rule, verdicts, denied })),
      hosts,
      gaps: tally.gaps,
    };
  }

  async #add(
    tally: Tally,
    { start, width, count }: Buckets,
    firstSeq: number,
    segments: number[],
  ): Promise<void> {
    const place = (time: number) => Math.floor((time - start) / width);
    const bucketOf = (time = NaN) => (place(time) >= 0 && place(time) < count ? place(time) : -1);

    const indexed = new Map<number, { rows: Rows; sharedBucket?: number }>();
    const outside = new Set<number>();
    for (const { segment, terms } of await indexRows(this.db, TIME_RANGE, segments)) {
      const [earliest = 0, latest = 0] = asBuffer(terms).toString().split(' ').map(Date.parse).map(place);
      if (latest < 0 || earliest >= count) outside.add(segment);
      // The index of a segment that retention has cut into still names the records that are gone.
      else if (firstSeqOf(segment) >= firstSeq)
        indexed.set(segment, { rows: new Map(), sharedBucket: earliest === latest ? latest : undefined });
    }
    for (const field of indexed.size > 0 ? COUNTED_FIELDS : [])
      for (const { segment, terms } of await indexRows(this.db, field, [...indexed.keys()]))
        indexed.get(segment)?.rows.set(field, terms);

    for (const segment of segments.filter((each) => !outside.has(each))) {
      const { rows, sharedBucket } = indexed.get(segment) ?? {};
      if (rows && sharedBucket !== undefined) {
        tally.add(segment, rows, () => sharedBucket);
        continue;
      }
      const read = rows ? { rows, times: await this.#timesOf(segment) } : await this.#index(segment);
      tally.add(segment, read.rows, (offset) => bucketOf(read.times[offset]));
    }
  }

  async #timesOf(segment: number): Promise<Float64Array> {
    let times = this.#times.get(segment);
    if (!times) this.#times.set(segment, (times = (await this.#index(segment)).times));
    return times;
  }

  async #index(segment: number): Promise<{ rows: Rows; times: Float64Array }> {
    const builder = new SegmentBuilder(segment, COUNTED_FIELDS);
    const times = new Float64Array(SEGMENT_SIZE);
    const first = firstSeqOf(segment);
    for await (const batch of recordsAt(
      this.db,
      Array.from(times, (_, offset) => first + offset),
    ))
      for (const stored of batch) {
        // In a hub, a record's place is not its own `seq`.
        const record = Object.assign(readRecord(stored), { seq: stored.seq });
        builder.add(record);
        times[record.seq - first] = Date.parse(record.time);
      }
    return { rows: builder.rows(), times };
  }
}
