import { Kysely, SqliteDialect, type SqliteDatabase } from 'kysely';
import { openForReading, type Database, type Tables } from './database.js';
import type { AuditQuery } from './filter.js';
import { boundsOf, searchPage, type StoredPage } from './search.js';
import { Summariser, type AuditSummary, type Buckets } from './summary.js';

export interface LogHead {
  logId: string;
  /** The signed note that covers every record. */
  checkpoint: string;
  /** The `seq` of the oldest and of the newest record. An empty log ends at 0. */
  first: number;
  last: number;
}

/** What a database has to offer. `AuditReader` builds everything else on it. */
export interface AuditStore {
  head(): Promise<LogHead>;
  /** Records after `through` are left out. */
  page(query: AuditQuery, through?: number): Promise<StoredPage>;
  summary(buckets: Buckets): Promise<AuditSummary>;
  close(): Promise<void>;
}

function forKysely(database: Database): SqliteDatabase {
  return {
    close: () => database.close(),
    prepare(sql) {
      const statement = database.prepare(sql);
      return {
        reader: statement.columns().length > 0,
        all: (parameters) => statement.all(...parameters),
        run: (parameters) => statement.run(...parameters),
        iterate: (parameters) => statement.iterate(...parameters),
      };
    },
  };
}

/** A read-only connection. It works whether or not a gateway is writing. */
export function connect(path: string): Kysely<Tables> {
  return new Kysely<Tables>({ dialect: new SqliteDialect({ database: forKysely(openForReading(path)) }) });
}

export function storeOn(db: Kysely<Tables>): AuditStore {
  const summariser = new Summariser(db);
  return {
    async head() {
      const { id, checkpoint } = await db
        .selectFrom('log')
        .select(['id', 'checkpoint'])
        .executeTakeFirstOrThrow();
      return { logId: id, checkpoint, ...(await boundsOf(db)) };
    },
    page: (query, through) => searchPage(db, query, through),
    summary: (buckets) => summariser.summarise(buckets),
    close: () => db.destroy(),
  };
}
