import { sql } from 'kysely';
import * as z from 'zod';
import { digestOf, nameSchema } from '../protocol.js';
import type { HubDatabase } from './database.js';
import { found, newId } from './ids.js';
import { change, type Author } from './ledger.js';

export const personSchema = z.strictObject({
  name: nameSchema,
  role: z.enum(['viewer', 'admin']).default('viewer'),
});
export type Person = z.infer<typeof personSchema>;

export const tokenSchema = personSchema.extend({ id: z.string(), createdAt: z.iso.datetime() });
export type Token = z.infer<typeof tokenSchema>;

/** Gives its id. A token that is known already stays as it is, and so a revoked one stays revoked. */
export function registerToken(db: HubDatabase, token: string, person: Person, author: Author) {
  return change(db, async (tx, ledger) => {
    const added = await tx
      .insertInto('tokens')
      .values({ ...person, id: newId(), digest: digestOf(token) })
      .onConflict((conflict) => conflict.doNothing())
      .returning('id')
      .executeTakeFirst();
    if (added) ledger.event('fleet.access_granted', { ...added, ...person, ...author });
    return added?.id;
  });
}

export function personWith(db: HubDatabase, token: string): Promise<(Person & { id: string }) | undefined> {
  return db
    .selectFrom('tokens')
    .select(['id', 'name', 'role'])
    .where('digest', '=', digestOf(token))
    .where('revoked_at', 'is', null)
    .executeTakeFirst();
}

export async function listTokens(db: HubDatabase): Promise<Token[]> {
  const rows = await db
    .selectFrom('tokens')
    .select(['id', 'name', 'role', 'created_at'])
    .where('revoked_at', 'is', null)
    .orderBy('created_at')
    .execute();
  return rows.map(({ created_at, ...token }) => ({ ...token, createdAt: created_at.toISOString() }));
}

export function revokeToken(db: HubDatabase, id: string, author: Author): Promise<void> {
  return change(db, async (tx, ledger) => {
    const token = await tx
      .updateTable('tokens')
      .set({ revoked_at: sql`now()` })
      .where('id', '=', id)
      .where('revoked_at', 'is', null)
      .returning(['id', 'name', 'role'])
      .executeTakeFirst();
    ledger.event('fleet.access_revoked', { ...found(token, 'live token'), ...author });
  });
}
