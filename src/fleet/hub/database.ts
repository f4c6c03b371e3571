import type { Socket } from 'node:net';
import { Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import { HookgateError, messageOf, systemCodeOf } from '../../errors.js';
import { MIGRATIONS, type HubTables } from './schema.js';

export type HubDatabase = Kysely<HubTables>;

/** Keys of PostgreSQL's advisory locks. */
export const LOCKS = { migration: 0x686f6f6b01, upkeep: 0x686f6f6b02 };

/** A failure of the socket, or SQLSTATE's classes for connections, resources and shutdown. */
const OUTAGE_CODE = /^(?:E[A-Z_]+$|08|53|57|25006|25P03)/;
const OUTAGE_MESSAGE = /^(?:Connection terminated|timeout exceeded|Client .* not queryable)/;

const INSUFFICIENT_PRIVILEGE = '42501';
const INVALID_URL = 'its URL is not valid. In a password, percent-encode / ? and #';
/** `user:12/ab@host` is a valid URL, which would send a part of the password to a host named `user`. */
const PASSWORD_ENDS_HOST = /^\w+:\/\/[^/?#:]*:[^/?#]*(?:[/#][^?]*|\?[^=]*)@[^?]*\//;

export function isOutage(error: unknown): boolean {
  return OUTAGE_CODE.test(systemCodeOf(error) ?? '') || OUTAGE_MESSAGE.test(messageOf(error));
}

export function connect(url: string, silenceMs = 60_000): HubDatabase {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    application_name: 'hookgate-hub',
    connectionTimeoutMillis: 15_000,
    keepAlive: true,
    // A replica that freezes must not keep the others from writing.
    idle_in_transaction_session_timeout: 30_000,
  });
  // A lost connection fails the query that meets it. Without these listeners it would end the process too.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  // Not `query_timeout`, which puts the connection back, so that after a failover its next users hang too.
  pool.on('connect', (client) => {
    const socket = (client as pg.Client).connection.stream as Socket;
    socket.setTimeout(silenceMs, () => socket.destroy());
  });
  return new Kysely<HubTables>({ dialect: new PostgresDialect({ pool }) });
}

async function migrate(tx: HubDatabase): Promise<void> {
  const { rows } = await sql<{ encoding: string }>`
    SELECT current_setting('server_encoding') AS encoding, pg_advisory_xact_lock(${LOCKS.migration})`.execute(
    tx,
  );
  if (!['UTF8', 'SQL_ASCII'].includes(rows[0]?.encoding ?? ''))
    throw new Error(`its encoding is ${rows[0]?.encoding}, and records need UTF8`);

  await sql`CREATE TABLE IF NOT EXISTS hookgate_migrations (step integer PRIMARY KEY)`.execute(tx);
  const taken = (await sql`SELECT step FROM hookgate_migrations`.execute(tx)).rows.length;
  if (taken > MIGRATIONS.length) throw new Error('it was written by a newer Hookgate. Upgrade this one');
  for (const [step, statements] of [...MIGRATIONS.entries()].slice(taken)) {
    await sql.raw(statements).execute(tx);
    await sql`INSERT INTO hookgate_migrations VALUES (${step})`.execute(tx);
  }
}

function reasonOf(error: unknown): string | undefined {
  const [code, message] = [systemCodeOf(error), messageOf(error)];
  if (code === 'ERR_INVALID_URL') return INVALID_URL;
  if (code === INSUFFICIENT_PRIVILEGE) return `${message}. The hub's user has to own the database`;
  if (message.includes('client password must be')) return 'it asks for a password, and the URL has none';
  return message || code;
}

/** Connects and migrates. Replicas may do so at the same moment. */
export async function openDatabase(url: string): Promise<HubDatabase> {
  if (!/^postgres(?:ql)?:\/\//i.test(url))
    throw new HookgateError(
      'invalid_config',
      'The database must be a URL such as postgres://user@host/name.',
    );
  if (PASSWORD_ENDS_HOST.test(url))
    throw new HookgateError('invalid_config', `Cannot use the database: ${INVALID_URL}.`);
  const db = connect(url);
  try {
    await db.transaction().execute(migrate);
    return db;
  } catch (cause) {
    await db.destroy();
    throw new HookgateError('unavailable', `Cannot use the database: ${reasonOf(cause)}.`, { cause });
  }
}

export function hubRow(db: HubDatabase): Promise<HubTables['hub']> {
  return db.selectFrom('hub').selectAll().executeTakeFirstOrThrow();
}
