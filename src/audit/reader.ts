import { existsSync } from 'node:fs';
import { HookgateError } from '../errors.js';
import type { StateDirectory } from '../state/directory.js';
import { DATABASE_FILE } from './files.js';
import type { AuditFilter, AuditQuery } from './filter.js';
import { readRecord, type AuditRecord, type StoredRecord } from './record.js';
import type { StoredPage } from './search.js';
import type { AuditStore, LogHead } from './store.js';
import type { AuditSummary, Buckets } from './summary.js';

const STREAM_PAGE_SIZE = 250;

export interface AuditPage {
  records: AuditRecord[];
  nextCursor?: string;
}

/** `after` is a `seq`. */
export type StreamFilter = AuditFilter & { after?: number; through?: number };

export class AuditReader {
  constructor(protected readonly store: AuditStore) {}

  head(): Promise<LogHead> {
    return this.store.head();
  }

  summary(buckets: Buckets): Promise<AuditSummary> {
    return this.store.summary(buckets);
  }

  /** Like `query`, with each record's exact text and its place in the store. */
  storedPage(query: AuditQuery): Promise<StoredPage> {
    return this.store.page(query);
  }

  /** One page, newest first unless the query says otherwise. */
  async query(query: AuditQuery = {}): Promise<AuditPage> {
    const page = await this.store.page(query);
    return { ...page, records: page.records.map(readRecord) };
  }

  /** The exact text of every match that exists now, oldest first, in batches and in constant memory. */
  async *batches({ after = 0, through, ...filter }: StreamFilter = {}): AsyncGenerator<StoredRecord[]> {
    const last = through ?? (await this.head()).last;
    let cursor: string | undefined = String(after);
    while (cursor) {
      const page = await this.store.page(
        { ...filter, order: 'oldest', limit: STREAM_PAGE_SIZE, cursor },
        last,
      );
      if (page.records.length > 0) yield page.records;
      cursor = page.nextCursor;
    }
  }

  /** Every match that exists now, oldest first. */
  async *stream(filter?: StreamFilter): AsyncGenerator<AuditRecord> {
    for await (const batch of this.batches(filter)) yield* batch.map(readRecord);
  }

  close(): Promise<void> {
    return this.store.close();
  }
}

export function existingDatabase(state: StateDirectory): string {
  const path = state.file(DATABASE_FILE);
  if (existsSync(path)) return path;
  throw new HookgateError(
    'not_found',
    `There is no audit in ${state.path}. \`hookgate serve\` starts one; --state-dir names another directory.`,
  );
}

/** Opens the audit to read, in this thread, whether or not a gateway is running. */
export async function openAuditReader(state: StateDirectory): Promise<AuditReader> {
  const path = existingDatabase(state);
  const { connect, storeOn } = await import('./store.js');
  return new AuditReader(storeOn(connect(path)));
}
