import { sql } from 'kysely';
import { digestOf } from '../protocol.js';
import type { HubDatabase } from './database.js';
import { change } from './ledger.js';
import type { Person } from './tokens.js';

// Console sessions and the one-time links to them. Each stands for a person's token, and ends with it.

const LIFETIMES = { link: '5 minutes', session: '12 hours' };
type Kind = keyof typeof LIFETIMES;

async function store(db: HubDatabase, kind: Kind, secret: string, token: string): Promise<void> {
  await db
    .deleteFrom('console_sessions')
    .where('expires_at', '<', sql<Date>`now()`)
    .execute();
  const expires_at = sql<Date>`now() + ${LIFETIMES[kind]}::interval`;
  await db
    .insertInto('console_sessions')
    .values({ digest: digestOf(secret), kind, token, expires_at })
    .execute();
}

export const storeLink = (db: HubDatabase, code: string, tokenId: string) => store(db, 'link', code, tokenId);

export function startSession(db: HubDatabase, secret: string, { id, name, role }: Person & { id: string }) {
  return change(db, async (tx, ledger) => {
    await store(tx, 'session', secret, id);
    ledger.event('console.signed_in', { by: name, role, via: `token ${id}` });
  });
}

export function personOf(
  db: HubDatabase,
  kind: Kind,
  secret: string,
): Promise<(Person & { id: string }) | undefined> {
  return db
    .selectFrom('console_sessions')
    .innerJoin('tokens', 'tokens.id', 'console_sessions.token')
    .select(['id', 'name', 'role'])
    .where('console_sessions.digest', '=', digestOf(secret))
    .where('kind', '=', kind)
    .where('expires_at', '>', sql<Date>`now()`)
    .where('revoked_at', 'is', null)
    .executeTakeFirst();
}

/** Says whether it was there, which is true for only one of those who race for a link. */
export async function forget(db: HubDatabase, secret: string): Promise<boolean> {
  const deleted = await db
    .deleteFrom('console_sessions')
    .where('digest', '=', digestOf(secret))
    .executeTakeFirst();
  return deleted.numDeletedRows > 0;
}
