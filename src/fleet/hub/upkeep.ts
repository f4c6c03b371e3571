import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { Forwarder } from '../../audit/forwarder.js';
import type { AuditReader } from '../../audit/index.js';
import { Thread } from '../../support/thread.js';
import type { ForwardSettings } from '../../config/audit-settings.js';
import { messageOf } from '../../errors.js';
import { hubRow, LOCKS, type HubDatabase } from './database.js';
import type { Indexer } from './index-worker.js';

const IDLE_MS = 250;
const CANDIDATE_MS = 2000;

export interface UpkeepOptions {
  database: string;
  db: HubDatabase;
  audit: AuditReader;
  forward?: ForwardSettings;
  warn(this: void, message: string): void;
  onForwardFailure(this: void): void;
}

/** `connection` holds the lock, so a query that fails on it ends this replica's turn. */
async function lead(options: UpkeepOptions, connection: HubDatabase, signal: AbortSignal): Promise<void> {
  const { db, audit, forward: settings, warn } = options;
  const { fleet_id, forwarded, size } = await hubRow(connection);
  const log = { size, batches: audit.batches.bind(audit) };
  const cursor = {
    saved: forwarded,
    save: (seq: number) =>
      db.updateTable('hub').set({ forwarded: seq }).where('forwarded', '<', seq).execute(),
  };
  const onFailure = (problem: string) => {
    options.onForwardFailure();
    warn(`Forwarding the audit failed: ${problem}.`);
  };
  const forwarder = settings && new Forwarder({ log, cursor, settings, onFailure }, fleet_id);
  // On the thread that takes shipments, a busy fleet would leave it too few turns to keep up.
  const indexer = new Thread<Indexer>('hub-index-worker.js', options.database);
  try {
    while (!signal.aborted) {
      if (!(await indexer.call('work'))) await sleep(IDLE_MS, undefined, { signal }).catch(() => {});
      log.size = (await hubRow(connection)).size;
    }
  } finally {
    await indexer.stop();
    await forwarder?.close();
  }
}

/** Indexing and forwarding fall to one replica at a time. Gives the function that stops this one's part. */
export function startUpkeep(options: UpkeepOptions): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;

  async function stand(connection: HubDatabase): Promise<void> {
    const lock = sql<{ won: boolean }>`SELECT pg_try_advisory_lock(${LOCKS.upkeep}) AS won`;
    if (!(await lock.execute(connection)).rows[0]?.won) return;
    try {
      await lead(options, connection, signal);
    } finally {
      await sql`SELECT pg_advisory_unlock_all()`.execute(connection);
    }
  }

  const running = (async () => {
    while (!signal.aborted) {
      await options.db
        .connection()
        .execute(stand)
        .catch((error: unknown) => options.warn(`Indexing and forwarding are paused: ${messageOf(error)}.`));
      await sleep(CANDIDATE_MS, undefined, { signal }).catch(() => {});
    }
  })();
  return () => {
    stopping.abort();
    return running;
  };
}
