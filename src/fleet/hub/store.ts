import { sql, type Kysely } from 'kysely';
import type { Tables } from '../../audit/database.js';
import { parseRecord } from '../../audit/record.js';
import { indexRows, searchPage, type IndexSource } from '../../audit/search.js';
import { firstSeqOf, SEGMENT_SIZE, SegmentBuilder, TIME_RANGE } from '../../audit/segment.js';
import type { AuditStore } from '../../audit/store.js';
import { Summariser } from '../../audit/summary.js';
import { hubRow, type HubDatabase } from './database.js';
import { probesOf, sieveOf } from './sieve.js';

const MAX_SIEVED_NEEDLES = 16;
const RECORDS_AT_ONCE = 256;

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

/** Indexes the next segment, if it is full, and says whether it was. */
export async function indexNextSegment(db: HubDatabase): Promise<boolean> {
  const indexed = await indexedRecords(db);
  if ((await hubRow(db)).size < indexed + SEGMENT_SIZE) return false;

  const segment = indexed / SEGMENT_SIZE;
  const builder = new SegmentBuilder(segment);
  for (let after = indexed; after < indexed + SEGMENT_SIZE; after += RECORDS_AT_ONCE) {
    const rows = await db
      .selectFrom('records')
      .select(['seq', 'body'])
      .where('seq', '>', after)
      .where('seq', '<=', after + RECORDS_AT_ONCE)
      .orderBy('seq')
      .execute();
    for (const { seq, body } of rows) {
      const record = parseRecord(body);
      if (record) builder.add(Object.assign(record, { seq }));
    }
  }
  await db
    .insertInto('search_index')
    .values(
      [...builder.rows()].map(([field, terms]) => ({ field, segment, terms, sieve: sieveOf(field, terms) })),
    )
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return true;
}
