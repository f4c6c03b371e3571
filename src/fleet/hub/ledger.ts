import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { canonicalJson } from '../../audit/canonical-json.js';
import { leafHash } from '../../audit/merkle.js';
import { RECORD_VERSION, type AuditRecord, type NewRecord, type StoredRecord } from '../../audit/record.js';
import type { HubDatabase } from './database.js';
import type { HubTables } from './schema.js';

const HUB_LOG = 0;

/** The hub takes no record of these names from a machine. `fleet.policy_*` is what a machine did with a release. */
export const isHubEvent = (event = '') => /^fleet\.(?!policy_)/i.test(event);

/** Whoever makes a change, and the kind of credential that let them. */
export interface Author {
  by: string;
  via: string;
}

export type EventFields = Partial<NewRecord>;

/** Gathers the records of one change. */
export class Ledger {
  private readonly logs: number[] = [];
  private readonly records: StoredRecord[] = [];

  constructor(readonly hub: HubTables['hub']) {}

  add(log: number, record: StoredRecord): void {
    this.logs.push(log);
    this.records.push(record);
  }

  /** The hub's own events form a chained log, whose id is the fleet's. */
  event(event: string, details: object, fields: EventFields = {}): void {
    const record: AuditRecord = {
      ...fields,
      v: RECORD_VERSION,
      id: randomUUID(),
      logId: this.hub.fleet_id,
      seq: ++this.hub.events,
      prev: this.hub.last_event_leaf ?? undefined,
      time: new Date().toISOString(),
      kind: 'event',
      event,
      details: { ...details },
    };
    const body = canonicalJson(record);
    this.hub.last_event_leaf = leafHash(body);
    this.add(HUB_LOG, { seq: record.seq, body });
  }

  async write(tx: HubDatabase): Promise<void> {
    if (this.records.length === 0) return;
    const { size, events, last_event_leaf } = this.hub;
    // A record is one line, and joining lines costs far less than escaping an array's items.
    const bodies = this.records.map(({ body }) => body).join('\n');
    await sql`
      WITH counted AS (
        UPDATE hub SET size = ${size + this.records.length}, events = ${events}, last_event_leaf = ${last_event_leaf}
      )
      INSERT INTO records (seq, log, log_seq, body)
      SELECT ${size}::bigint + place, log, log_seq, body
      FROM unnest(
        ${this.logs}::integer[], ${this.records.map(({ seq }) => seq)}::bigint[],
        string_to_array(${bodies}::text COLLATE "C", chr(10))
      ) WITH ORDINALITY AS arrived (log, log_seq, body, place)`.execute(tx);
  }
}

/** A replica's changes queue here. Waiting for the lock instead, a burst would take every connection. */
const lastChange = new WeakMap<HubDatabase, Promise<unknown>>();

/**
 * Makes a change and stores its records, both or neither. Changes take turns across all replicas, so a reader
 * that has seen record N has seen every earlier one: that is what a cursor and the search index rely on.
 */
export function change<Result>(
  db: HubDatabase,
  work: (tx: HubDatabase, ledger: Ledger) => Result | Promise<Result>,
): Promise<Result> {
  async function transact(tx: HubDatabase): Promise<Result> {
    const ledger = new Ledger(await tx.selectFrom('hub').selectAll().forUpdate().executeTakeFirstOrThrow());
    const result = await work(tx, ledger);
    await ledger.write(tx);
    return result;
  }
  const run = () => db.transaction().execute(transact);
  const changed = lastChange.get(db)?.then(run, run) ?? run();
  lastChange.set(db, changed);
  return changed;
}
