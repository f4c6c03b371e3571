import { sql } from 'kysely';
import type { HubDatabase } from './database.js';

const withMachines = (db: HubDatabase) =>
  db.selectFrom('logs').innerJoin('machines', 'machines.id', 'logs.machine');

/** The ids of the logs of the machines that have one of these ids or names. */
export async function logsOfMachines(db: HubDatabase, wanted: string[]): Promise<string[]> {
  const rows = await withMachines(db)
    .select('logs.id')
    .where(sql<boolean>`machines.id = ANY(${wanted}) OR name = ANY(${wanted})`)
    .execute();
  return rows.map(({ id }) => id);
}

export async function ownersOf(db: HubDatabase, logIds: string[]) {
  const rows = await withMachines(db)
    .select(['logs.id as logId', 'machines.id', 'name'])
    .where(sql<boolean>`logs.id = ANY(${logIds})`)
    .execute();
  return Object.fromEntries(rows.map(({ logId, ...machine }) => [logId, machine]));
}
