import { sql, type Kysely } from 'kysely';
import type { Tables } from '../../audit/database.js';
import { parseRecord } from '../../audit/record.js';
import { indexRows, searchPage, type IndexSource } from '../../audit/search.js';
import { firstSeqOf, SEGMENT_SIZE, SegmentBuilder, TIME_RANGE } from '../../audit/segment.js';
import type { AuditStore } from '../../audit/store.js';
import { Summariser } from '../../audit/summary.js';
import { hubRow, type HubDatabase } from './database.js';
import { readRows } from './evidence.js';
import { probesOf, sieveOf } from './sieve.js';

const MAX_SIEVED_NEEDLES = 16;
/** The index of a larger segment might not fit in a string, and would then hold up all later ones for good. */
const MAX_INDEXED_CHARACTERS = 64_000_000;
/** Such a segment gets only these rows, which no record can make large. For the rest it is read record by record. */
const SMALL_ROWS = [TIME_RANGE, 'kind', 'effect'];

/** A search reads `records` and `search_index`, which have the columns that they have in a gateway's audit. */
const asAudit = (db: HubDatabase) => db as unknown as Kysely<Tables>;

/** PostgreSQL looks for the needles itself, so that only rows that have one cross the network. */
function indexOf(db: HubDatabase): IndexSource {
  return {
    segmentsAtOnce: 256,
    rows(field, segments, needles) {
      if (!needles || needles.length > MAX_SIEVED_NEEDLES) return indexRows(asAudit(db), field, segments);
      const tests = needles.map((text) => {
        const needle = Buffer.from(text);
        const probes = probesOf(field, needle).map((bit) => sql`get_bit(sieve, ${sql.lit(bit)}) = 1`);
        return sql.join([...probes, sql`position(${needle}::bytea IN terms) > 0`], sql` AND `);
      });
      return db
        .selectFrom('search_index')
        .select([
          'segment',
          sql<Buffer>`CASE WHEN ${sql.join(tests, sql` OR `)} THEN terms ELSE '' END`.as('terms'),
        ])
        .where('field', '=', field)
        .where(sql<boolean>`segment = ANY(${segments}::integer[])`)
        .execute();
    },
  };
}

/** The whole fleet's records as one audit, in order of arrival. Checkpoints belong to each machine's log. */
export function fleetStore(db: HubDatabase): AuditStore {
  const summariser = new Summariser(asAudit(db));
  return {
    async head() {
      const { fleet_id, size } = await hubRow(db);
      return { logId: fleet_id, checkpoint: '', first: 1, last: size };
    },
    page: (query, through) => searchPage(asAudit(db), query, through, indexOf(db)),
    summary: (buckets) => summariser.summarise(buckets),
    close: () => db.destroy(),
  };
}

export async function indexedRecords(db: HubDatabase): Promise<number> {
  const newest = await db
    .selectFrom('search_index')
    .select('segment')
    .where('field', '=', TIME_RANGE)
    .orderBy('segment', 'desc')
    .limit(1)
    .executeTakeFirst();
  return newest ? firstSeqOf(newest.segment + 1) - 1 : 0;
}

async function indexOfSegment(db: HubDatabase, segment: number): Promise<[string, Buffer][]> {
  const builder = new SegmentBuilder(segment);
  const last = firstSeqOf(segment + 1) - 1;
  let characters = 0;
  for (let after = last - SEGMENT_SIZE; after < last;) {
    const rows = await readRows(db, after, last);
    for (const { place: seq, body } of rows) {
      const record = parseRecord(body);
      if (!record) continue;
      const { v, time, kind, effect } = record;
      const fits = (characters += body.length) <= MAX_INDEXED_CHARACTERS;
      builder.add(fits ? Object.assign(record, { seq }) : { v, id: '', logId: '', seq, time, kind, effect });
    }
    after = rows.at(-1)?.place ?? last;
  }
  return [...builder.rows()].filter(
    ([field]) => characters <= MAX_INDEXED_CHARACTERS || SMALL_ROWS.includes(field),
  );
}

/** Indexes the next segment, if it is full, and says whether it was. */
export async function indexNextSegment(db: HubDatabase): Promise<boolean> {
  const indexed = await indexedRecords(db);
  if ((await hubRow(db)).size < indexed + SEGMENT_SIZE) return false;

  const segment = indexed / SEGMENT_SIZE;
  const rows = await indexOfSegment(db, segment);
  await db
    .insertInto('search_index')
    .values(rows.map(([field, terms]) => ({ field, segment, terms, sieve: sieveOf(field, terms) })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return true;
}
