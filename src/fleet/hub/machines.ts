import { verify } from 'node:crypto';
import { sql, type Selectable } from 'kysely';
import { HookgateError } from '../../errors.js';
import { oneAtATime } from '../../support/one-at-a-time.js';
import { decodeKey, encodeKey } from '../policy/keys.js';
import { digestOf, enrolmentChallenge } from '../protocol.js';
import type { EnrolReply, EnrolRequest, Heartbeat, Ring } from '../protocol.js';
import type { HubDatabase } from './database.js';
import { found, newId } from './ids.js';
import { IS_USABLE } from './invites.js';
import { change, type Author } from './ledger.js';
import { releaseFor } from './releases.js';
import type { HubTables } from './schema.js';

const IDENTITY = ['id', 'name', 'user', 'ring', 'audit_key', 'lifetime_seconds', 'revoked_at'] as const;
export type Machine = Pick<Selectable<HubTables['machines']>, (typeof IDENTITY)[number]> & {
  /** The serial of its ring's release. */
  due: number | null;
};

/** Times are the database's throughout, so that replicas agree. */
export const IS_EXPIRED = sql<boolean>`coalesce(last_contact + lifetime_seconds * interval '1 second' < now(), false)`;

const DUE = sql<number | null>`(
  SELECT serial FROM releases WHERE releases.ring IN (machines.ring, 'all') ORDER BY serial DESC LIMIT 1)`;

const refusal = (message: string) => new HookgateError('unauthorized', message);

async function machinesByDigest(db: HubDatabase, digests: string[]) {
  const rows = await db
    .selectFrom('machines')
    .select([...IDENTITY, 'digest', IS_EXPIRED.as('isExpired'), DUE.as('due')])
    .where(sql<boolean>`digest = ANY(${digests})`)
    .execute();
  return new Map(rows.map((row) => [row.digest, row]));
}

/**
 * Gives the function that finds a token's machine. Requests that arrive during one query share the next, so a
 * whole fleet that calls at once takes one connection. Nothing is cached: a revocation holds from the next request.
 */
export function machineFinder(db: HubDatabase): (token: string) => Promise<Machine> {
  let gathering: { digests: string[]; found: ReturnType<typeof machinesByDigest> } | undefined;
  const inTurn = oneAtATime();

  function nextBatch() {
    const digests: string[] = [];
    const found = inTurn(() => {
      gathering = undefined;
      return machinesByDigest(db, digests);
    });
    return { digests, found };
  }

  return async (token) => {
    const [digest, batch] = [digestOf(token), (gathering ??= nextBatch())];
    batch.digests.push(digest);
    const machine = (await batch.found).get(digest);
    if (machine && !machine.revoked_at && !machine.isExpired) return machine;
    const state = machine
      ? machine.revoked_at
        ? 'was revoked'
        : 'has expired'
      : 'is not enrolled with this hub';
    throw refusal(`This machine ${state}. It needs a new invite and \`hookgate enroll\`.`);
  };
}

/** One spelling for each key, because the key is what a machine is known by. */
function provenKey({ auditKey, token, proof }: EnrolRequest): string {
  const key = decodeKey(auditKey);
  if (key.asymmetricKeyType === 'ed25519')
    if (verify(null, enrolmentChallenge(token), key, Buffer.from(proof, 'base64url'))) return encodeKey(key);
  throw new HookgateError('invalid_request', 'proof: not a signature by this Ed25519 audit key');
}

export async function checkInvite(db: HubDatabase, token: string) {
  const invite = await db
    .selectFrom('invites')
    .selectAll()
    .select(IS_USABLE.as('isUsable'))
    .where('digest', '=', digestOf(token))
    .executeTakeFirst();
  if (invite) return invite;
  throw refusal('This hub did not make that invite. Copy the whole invite.');
}

export function enrol(db: HubDatabase, inviteToken: string, request: EnrolRequest): Promise<EnrolReply> {
  const [audit_key, digest] = [provenKey(request), digestOf(request.token)];

  return change(db, async (tx, ledger) => {
    const replyFor = async ({
      id,
      ring,
      lifetime_seconds,
    }: Pick<Machine, 'id' | 'ring' | 'lifetime_seconds'>) => ({
      fleetId: ledger.hub.fleet_id,
      machineId: id,
      ring,
      due: (await releaseFor(tx, ring))?.serial,
      lifetimeSeconds: lifetime_seconds ?? undefined,
    });
    const known = await tx
      .selectFrom('machines')
      .select([...IDENTITY, 'digest', IS_EXPIRED.as('isExpired')])
      .where('audit_key', '=', audit_key)
      .executeTakeFirst();
    const invite = await checkInvite(tx, inviteToken);
    if (request.fleetId !== undefined && request.fleetId !== ledger.hub.fleet_id)
      throw new HookgateError(
        'conflict',
        'This machine is in another fleet. `hookgate unenroll` leaves that one.',
      );
    // A repeated request changes nothing, so it cannot undo a move to another ring.
    if (known?.digest === digest && !known.revoked_at && !known.isExpired) return replyFor(known);
    if (!invite.isUsable) {
      const state = invite.uses && !invite.reusable ? 'has been used' : 'has expired or was revoked';
      throw refusal(`This invite ${state}. \`hookgate hub invite\` makes another.`);
    }
    if (known?.revoked_at && known.revoked_at >= invite.created_at)
      throw refusal('This machine was revoked. It needs an invite that was made after that.');

    const holder = await tx
      .selectFrom('machines')
      .select('id')
      .where('digest', '=', digest)
      .executeTakeFirst();
    if (holder && holder.id !== known?.id)
      throw new HookgateError('conflict', 'token: belongs to another machine');

    const { name, user } = request;
    const { ring, lifetime_seconds } = invite;
    const terms = {
      digest,
      name,
      user,
      ring,
      lifetime_seconds,
      revoked_at: null,
      last_contact: sql<Date>`now()`,
    };
    const machine = { ...terms, id: known?.id ?? newId(), audit_key };
    await tx
      .insertInto('machines')
      .values(machine)
      .onConflict((conflict) => conflict.column('audit_key').doUpdateSet(terms))
      .execute();
    await tx
      .updateTable('invites')
      .set({ uses: invite.uses + 1 })
      .where('id', '=', invite.id)
      .execute();
    const details = { machineId: machine.id, machine: name, ring, invite: invite.id, by: invite.created_by };
    ledger.event('fleet.enrolled', details, { user });
    return replyFor(machine);
  });
}

export async function recordHeartbeat(db: HubDatabase, { id }: Machine, heartbeat: Heartbeat): Promise<void> {
  await db
    .updateTable('machines')
    .set({ heartbeat, last_contact: sql`now()` })
    .where('id', '=', id)
    .execute();
}

function amend(db: HubDatabase, id: string, author: Author, event: string, ring?: Ring): Promise<void> {
  return change(db, async (tx, ledger) => {
    const machine = await tx
      .updateTable('machines')
      .set(ring ? { ring } : { revoked_at: sql`now()` })
      .where('id', '=', id)
      .where('revoked_at', 'is', null)
      .returning(['id as machineId', 'name as machine', 'ring'])
      .executeTakeFirst();
    ledger.event(event, { ...found(machine, 'enrolled machine'), ...author });
  });
}

/** Its records stay. */
export const revokeMachine = (db: HubDatabase, id: string, author: Author) =>
  amend(db, id, author, 'fleet.machine_revoked');

export const moveMachine = (db: HubDatabase, id: string, ring: Ring, author: Author) =>
  amend(db, id, author, 'fleet.machine_moved', ring);
