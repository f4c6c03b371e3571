import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import * as common from '../../../plugins/approvals/decide.js';
import type { ApprovalDesk } from '../../../plugins/approvals/queue.js';
import { recordOf } from '../../../plugins/approvals/record.js';
import type { ApprovalList, ApprovalRequest, ApprovalStatus } from '../../../plugins/approvals/schema.js';
import { HookgateError } from '../../errors.js';
import { approvalStateSchema, type ApprovalAnswer, type ReservedCall } from '../protocol.js';
import type { HubDatabase } from './database.js';
import { change, type Ledger } from './ledger.js';
import type { Machine } from './machines.js';

/** Replicas learn of one another's changes by looking. Few wait at once: a call is held only for a person. */
const LOOK_MS = 250;
const MAX_PENDING_PER_MACHINE = 50;
const MAX_CALL_CHARACTERS = 1_000_000;
const MAX_OPEN_LISTED = 1000;
const KEPT_DAYS = 7;

const OPEN = ['pending', 'approved'] as const;
const HAS_LAPSED = sql<boolean>`(status IN ('pending', 'approved') AND expires_at <= now())`;
const STATUS = sql<ApprovalStatus>`CASE WHEN ${HAS_LAPSED} THEN 'expired' ELSE status END`;
const IS_HELD = sql<boolean>`coalesce(status = 'pending' AND held_until > now(), false)`;
const inMs = (milliseconds: number) => sql<Date>`now() + ${milliseconds}::float8 * interval '1 millisecond'`;

const rowsOf = (db: HubDatabase) =>
  db.selectFrom('approvals').select(['body', STATUS.as('status'), IS_HELD.as('waiting')]);
const approvalOf = ({ body, status }: { body: string; status: ApprovalStatus }): ApprovalRequest => ({
  ...(JSON.parse(body) as ApprovalRequest),
  status,
});

/** A machine finds only its own. */
async function find(db: HubDatabase, id: string, machine?: Machine): Promise<ApprovalRequest> {
  if (!/^[0-9a-f]+$/.test(id)) throw common.noSuchApproval();
  const query = rowsOf(db).where('id', '=', id);
  const row = await (machine ? query.where('machine', '=', machine.id) : query).executeTakeFirst();
  if (row) return approvalOf(row);
  throw common.noSuchApproval();
}

function record(ledger: Ledger, event: common.ApprovalEvent, approval: ApprovalRequest): void {
  const { details, ...fields } = recordOf(event, approval);
  const { id: machineId, name: machine } = approval.machine ?? {};
  ledger.event(`fleet.approval_${event}`, { ...details, machineId, machine }, fields);
}

async function save(tx: HubDatabase, approval: ApprovalRequest): Promise<void> {
  const { id, status, expiresAt } = approval;
  const columns = { status, expires_at: expiresAt, body: JSON.stringify(approval) };
  await tx.updateTable('approvals').set(columns).where('id', '=', id).execute();
}

export async function pendingApprovals(db: HubDatabase): Promise<number> {
  const pending = db
    .selectFrom('approvals')
    .where('status', '=', 'pending')
    .where('expires_at', '>', inMs(0));
  return (await pending.select(sql<number>`count(*)`.as('count')).executeTakeFirstOrThrow()).count;
}

/** The approvals that fleet policy reserves for the hub's administrators. */
export class FleetApprovals implements ApprovalDesk {
  #isStopping = false;

  constructor(private readonly db: HubDatabase) {}

  /** The grant for this call, or else its pending approval, which is opened if need be. */
  async request(machine: Machine, { digest, call }: ReservedCall): Promise<ApprovalAnswer> {
    if (JSON.stringify(call).length > MAX_CALL_CHARACTERS)
      throw new HookgateError(
        'too_large',
        'The call is too large to put to a person. Do it in smaller steps.',
      );
    const approval = await change(this.db, async (tx, ledger) => {
      const newest = (...statuses: ApprovalStatus[]) =>
        rowsOf(tx)
          .where('machine', '=', machine.id)
          .where('digest', '=', digest)
          .where(STATUS, 'in', statuses)
          .orderBy('place', 'desc')
          .limit(1)
          .executeTakeFirst();
      const shared = await newest(...OPEN);
      if (shared) return approvalOf(shared);

      const pending = tx.selectFrom('approvals').select('id').where('machine', '=', machine.id);
      if ((await pending.where(STATUS, '=', 'pending').execute()).length >= MAX_PENDING_PER_MACHINE)
        throw new HookgateError('conflict', 'Too many calls of this machine are waiting for them already.');
      const rejected = await newest('rejected');
      const opened: ApprovalRequest = {
        ...call,
        id: randomBytes(10).toString('hex'),
        status: 'pending',
        machine: { id: machine.id, name: machine.name },
        requestedAt: common.fromNow(0),
        expiresAt: common.fromNow(common.LIFETIME_MS.pending),
        earlierRejection: rejected && approvalOf(rejected).decision,
      };
      const { id, status, expiresAt: expires_at } = opened;
      const row = { id, machine: machine.id, digest, status, expires_at, body: JSON.stringify(opened) };
      await tx.insertInto('approvals').values(row).execute();
      record(ledger, 'requested', opened);
      return opened;
    });
    const watcher = this.db.selectFrom('approval_watch').selectAll().where('until', '>', inMs(0));
    return { ...answerOf(approval), watched: (await watcher.executeTakeFirst()) !== undefined };
  }

  /** Waits for a decision. Meanwhile approvers see that the call is held. */
  async hold(
    machine: Machine,
    id: string,
    milliseconds: number,
    signal: AbortSignal,
  ): Promise<ApprovalAnswer> {
    await find(this.db, id, machine);
    const holdFor = (ms: number) =>
      this.db
        .updateTable('approvals')
        .set({ held_until: inMs(ms) })
        .where('id', '=', id)
        .execute();
    await holdFor(milliseconds + 2 * LOOK_MS);
    try {
      return answerOf(await this.outcome(id, milliseconds, signal));
    } finally {
      if (signal.aborted) await holdFor(0);
    }
  }

  /** Spends a grant. Changes take turns, so of two calls on two replicas one gets it. */
  use(machine: Machine, id: string): Promise<ApprovalAnswer> {
    return change(this.db, async (tx) => {
      const approval = await find(tx, id, machine);
      const granted = approval.status === 'approved';
      if (granted && approval.decision?.scope !== 'session')
        await save(tx, Object.assign(approval, { status: 'used' }));
      return { ...answerOf(approval), granted };
    });
  }

  /** The latest of one machine. */
  async of(machine: Machine): Promise<ApprovalAnswer['approval'][]> {
    const query = rowsOf(this.db).where('machine', '=', machine.id).orderBy('place', 'desc');
    return (await query.limit(common.CLOSED_KEPT).execute()).map((row) => answerOf(approvalOf(row)).approval);
  }

  async list(status: ApprovalStatus | 'all'): Promise<ApprovalList> {
    // Read first, so that a change in between is fetched again and never missed.
    const version = await this.#version();
    const query = rowsOf(this.db).where('id', 'in', this.#listed()).orderBy('place');
    const rows = await (status === 'all' ? query : query.where(STATUS, '=', status)).execute();
    return { approvals: rows.map((row) => ({ ...approvalOf(row), waiting: row.waiting })), version };
  }

  async watch(version: string | undefined, milliseconds: number, signal: AbortSignal, canDecide = true) {
    let renewAt = 0;
    await this.#until(milliseconds, signal, async () => {
      if (canDecide && Date.now() >= renewAt) {
        renewAt = Date.now() + common.WATCHER_GRACE_MS / 2;
        await this.db
          .updateTable('approval_watch')
          .set({ until: inMs(2 * common.WATCHER_GRACE_MS) })
          .execute();
      }
      return (await this.#version()) !== version;
    });
  }

  async outcome(id: string, milliseconds: number, signal?: AbortSignal): Promise<ApprovalRequest> {
    const query = this.db.selectFrom('approvals').select(STATUS.as('status')).where('id', '=', id);
    await this.#until(
      milliseconds,
      signal,
      async () => (await query.executeTakeFirst())?.status !== 'pending',
    );
    return find(this.db, id);
  }

  decide(id: string, verb: common.Verb, choice: common.Choice): Promise<ApprovalRequest> {
    return change(this.db, async (tx, ledger) => {
      const approval = common.decided(await find(tx, id), verb, choice);
      await save(tx, approval);
      record(ledger, approval.status, approval);
      return approval;
    });
  }

  /** Records what has lapsed, and forgets what is long closed. Nothing depends on it for safety. */
  async sweep(): Promise<void> {
    await this.db
      .deleteFrom('approvals')
      .where('expires_at', '<', inMs(-KEPT_DAYS * 86_400_000))
      .where('status', 'not in', OPEN)
      .execute();
    const lapsed = (db: HubDatabase) => rowsOf(db).where(HAS_LAPSED).limit(MAX_OPEN_LISTED).execute();
    if ((await lapsed(this.db)).length === 0) return;
    await change(this.db, async (tx, ledger) => {
      for (const approval of (await lapsed(tx)).map(approvalOf)) {
        await save(tx, approval);
        record(ledger, 'expired', approval);
      }
    });
  }

  /** Sends those who wait to another replica. */
  stopWaiting(): void {
    this.#isStopping = true;
  }

  #listed() {
    return sql<string>`(
      (SELECT id FROM approvals WHERE status IN ('pending', 'approved') ORDER BY place LIMIT ${MAX_OPEN_LISTED})
      UNION ALL
      (SELECT id FROM approvals WHERE status NOT IN ('pending', 'approved') ORDER BY place DESC LIMIT ${common.CLOSED_KEPT})
    )`;
  }

  async #version(): Promise<string> {
    const version = sql<string>`coalesce(sum(hashtextextended(id || ${STATUS} || ${IS_HELD}, 0)), 0)::text`;
    const query = this.db
      .selectFrom('approvals')
      .select(version.as('version'))
      .where('id', 'in', this.#listed());
    return (await query.executeTakeFirstOrThrow()).version;
  }

  async #until(milliseconds: number, signal: AbortSignal | undefined, isDone: () => Promise<boolean>) {
    for (const end = Date.now() + milliseconds; !(await isDone()) && Date.now() < end && !signal?.aborted;) {
      if (this.#isStopping) throw new HookgateError('unavailable', 'This replica of the hub is stopping.');
      await sleep(Math.min(LOOK_MS, end - Date.now()));
    }
  }
}

const answerOf = (approval: ApprovalRequest) => ({ approval: approvalStateSchema.parse(approval) });
