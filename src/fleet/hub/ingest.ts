import { sql } from 'kysely';
import { HookgateError } from '../../errors.js';
import type { Cursor, Shipment } from '../protocol.js';
import { raiseAlert } from './alerts.js';
import { arrivalOf, type Arrival } from './arrival.js';
import { follow, newBranch, type Branch } from './branch.js';
import type { HubDatabase } from './database.js';
import { change, type Ledger } from './ledger.js';
import type { Machine } from './machines.js';

const MAX_GROUP_CHARACTERS = 8_000_000;
/** Beyond this, sidecars are told to come back later. They have the records on disk. */
const MAX_QUEUED_CHARACTERS = 256_000_000;

interface Waiting {
  arrival: Arrival;
  characters: number;
  resolve(cursor: Cursor): void;
  reject(error: unknown): void;
}

interface Log {
  key: number;
  machine: string;
  /** By number, and with holes. */
  branches: Branch[];
}

interface Receipt extends Cursor {
  log: number;
  state: Branch;
  stored: number;
}

/** Group commit: the shipments that arrive during one transaction share the next. */
export class Ingest {
  private queue: Waiting[] = [];
  private queuedCharacters = 0;
  private isWriting = false;

  constructor(
    private readonly db: HubDatabase,
    private readonly onStored: (records: number) => void,
  ) {}

  /** Resolves once the records are committed. */
  accept(machine: Machine, shipment: Shipment): Promise<Cursor> {
    if (this.queuedCharacters > MAX_QUEUED_CHARACTERS)
      throw new HookgateError('unavailable', 'The hub is behind with its writing. Try again shortly.');
    const arrival = arrivalOf(machine, shipment);
    const characters = arrival.records.reduce((sum, { body }) => sum + body.length, 0);
    return new Promise((resolve, reject) => {
      this.queue.push({ arrival, characters, resolve, reject });
      this.queuedCharacters += characters;
      if (!this.isWriting) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.isWriting = true;
    while (this.queue.length > 0) {
      const group = this.nextGroup();
      try {
        const arrivals = group.map(({ arrival }) => arrival);
        const receipts = await change(this.db, (tx, ledger) => store(tx, ledger, arrivals));
        for (const waiting of group) {
          const receipt = receipts.get(waiting.arrival);
          if (receipt) waiting.resolve({ branch: receipt.branch, after: receipt.after });
          else waiting.reject(new HookgateError('forbidden', 'This log is not one of this machine.'));
          this.onStored(receipt?.stored ?? 0);
        }
      } catch (error) {
        for (const waiting of group) waiting.reject(error);
      }
    }
    this.isWriting = false;
  }

  /** A log appears once in a group, so that each shipment is compared with all that came before it. */
  private nextGroup(): Waiting[] {
    const group = new Map<string, Waiting>();
    let characters = 0;
    this.queue = this.queue.filter((waiting) => {
      if (characters > MAX_GROUP_CHARACTERS || group.has(waiting.arrival.logId)) return true;
      group.set(waiting.arrival.logId, waiting);
      characters += waiting.characters;
      return false;
    });
    this.queuedCharacters -= characters;
    return [...group.values()];
  }
}

async function store(tx: HubDatabase, ledger: Ledger, arrivals: Arrival[]): Promise<Map<Arrival, Receipt>> {
  const logs = await loadLogs(tx, arrivals);
  const receipts = new Map<Arrival, Receipt>();
  for (const arrival of arrivals) {
    if (arrival.logId === ledger.hub.fleet_id) continue;
    const log = logs.get(arrival.logId) ?? (await openLog(tx, ledger, arrival));
    if (log.machine === arrival.machine.id) receipts.set(arrival, await receive(tx, ledger, log, arrival));
  }

  const all = [...receipts.values()];
  await sql`
    WITH contact AS (
      UPDATE machines SET last_contact = now()
      WHERE id = ANY(${arrivals.map(({ machine }) => machine.id)}) AND last_contact < now() - interval '1 second'
    )
    INSERT INTO branches
    SELECT * FROM unnest(
      ${all.map(({ log }) => log)}::integer[], ${all.map(({ branch }) => branch)}::integer[],
      string_to_array(${all.map(({ state }) => JSON.stringify(state)).join('\n')}, chr(10))
    )
    ON CONFLICT (log, branch) DO UPDATE SET state = excluded.state`.execute(tx);
  return receipts;
}

/** Every clone of a machine adds a branch, so only two are read: the one that a shipment names, and the newest. */
async function loadLogs(tx: HubDatabase, arrivals: Arrival[]): Promise<Map<string, Log>> {
  const { rows } = await sql<Omit<Log, 'branches'> & { id: string; branch: number; state: string }>`
    SELECT id, key, machine, branch, state
    FROM unnest(${arrivals.map(({ logId }) => logId)}::text[], ${arrivals.map(({ branch }) => branch)}::bigint[])
      AS shipped (id, named)
    JOIN logs USING (id), LATERAL (
      (SELECT branch, state FROM branches WHERE log = key AND branch = named)
      UNION ALL
      (SELECT branch, state FROM branches WHERE log = key AND branch <> named ORDER BY branch DESC LIMIT 1)
    ) AS wanted`.execute(tx);
  const logs = new Map<string, Log>();
  for (const { id, key, machine, branch, state } of rows) {
    const log = logs.get(id) ?? { key, machine, branches: [] };
    log.branches[branch] = JSON.parse(state) as Branch;
    logs.set(id, log);
  }
  return logs;
}

async function openLog(tx: HubDatabase, ledger: Ledger, arrival: Arrival): Promise<Log> {
  const machine = arrival.machine.id;
  const earlier = await tx
    .selectFrom('logs')
    .select('id')
    .where('machine', '=', machine)
    .orderBy('key', 'desc')
    .executeTakeFirst();
  if (earlier)
    await raiseAlert(tx, ledger, arrival, 'replaced', `The machine gave up log ${earlier.id} for a new one.`);
  const { key } = await tx
    .insertInto('logs')
    .values({ id: arrival.logId, machine })
    .returning('key')
    .executeTakeFirstOrThrow();
  // Whoever has only the stream of records, such as a SIEM, learns from this whose log it is.
  const details = { logId: arrival.logId, machineId: machine, machine: arrival.machine.name };
  ledger.event('fleet.log_opened', details, { user: arrival.machine.user });
  return { key, machine, branches: [] };
}

async function receive(tx: HubDatabase, ledger: Ledger, log: Log, arrival: Arrival): Promise<Receipt> {
  const newest = Math.max(0, log.branches.length - 1);
  const number = Math.min(arrival.branch, newest);
  const before = log.branches[number] ?? newBranch();
  const copies = await copiesOf(tx, log, arrival);
  const { branch, problems } = follow(before, arrival, copies);
  if (branch && number < newest && branch.held > before.held)
    problems.set(
      'forked',
      `Two histories of this log are both growing, one of them at record ${branch.held}.`,
    );
  for (const [kind, message] of problems) await raiseAlert(tx, ledger, arrival, kind, message);
  if (!branch) {
    // The reply that opened the newest branch may have been lost.
    const unused = log.branches[newest]?.claimed === 0;
    return { log: log.key, branch: unused ? newest : newest + 1, after: 0, state: newBranch(), stored: 0 };
  }

  const fresh = arrival.records.filter(
    ({ seq, body, isValid }) => isValid && seq <= branch.held && !copies.has(body),
  );
  for (const record of fresh) ledger.add(log.key, record);
  return { log: log.key, branch: number, after: branch.held, state: branch, stored: fresh.length };
}

/** What the hub already holds in the places of a shipment's records: usually nothing, which needs no query. */
async function copiesOf(tx: HubDatabase, log: Log, { records }: Arrival): Promise<Set<string>> {
  const furthest = log.branches.length > 1 ? Infinity : (log.branches[0]?.held ?? 0);
  const seqs = records.map(({ seq }) => seq).filter((seq) => seq <= furthest);
  if (seqs.length === 0) return new Set();
  const rows = await tx
    .selectFrom('records')
    .select('body')
    .where('log', '=', log.key)
    .where('log_seq', 'in', seqs)
    .execute();
  return new Set(rows.map(({ body }) => body));
}
