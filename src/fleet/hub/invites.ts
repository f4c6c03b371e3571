import { sql } from 'kysely';
import * as z from 'zod';
import { parseDuration } from '../../audit/filter.js';
import { digestOf, newInvite, ringSchema } from '../protocol.js';
import type { HubDatabase } from './database.js';
import { found, newId } from './ids.js';
import { change, type Author } from './ledger.js';

const YEAR_SECONDS = 366 * 86_400;

const seconds = z
  .string()
  .transform((text) => Math.round((parseDuration(text) ?? 0) / 1000))
  .refine((value) => value >= 1 && value <= YEAR_SECONDS, 'expected a span from 1s to 366d, such as 12h');

export const inviteRequestSchema = z.strictObject({
  ring: ringSchema.default('all'),
  reusable: z.boolean().default(false),
  expires: seconds.prefault('24h').describe('How long the invite can be used.'),
  shortLived: seconds.optional().describe('Its machines expire after this long without contact.'),
});

export const inviteSchema = z.object({
  id: z.string(),
  ring: ringSchema,
  reusable: z.boolean(),
  uses: z.int(),
  createdBy: z.string(),
  expiresAt: z.iso.datetime(),
});
export type ListedInvite = z.infer<typeof inviteSchema>;

export const newInviteSchema = z.object({ id: z.string(), token: z.string(), expiresAt: z.iso.datetime() });
export type NewInvite = z.infer<typeof newInviteSchema>;

export const IS_USABLE = sql<boolean>`(expires_at > now() AND (reusable OR uses = 0))`;

export function createInvite(
  db: HubDatabase,
  { ring, reusable, expires, shortLived }: z.infer<typeof inviteRequestSchema>,
  author: Author,
): Promise<NewInvite> {
  return change(db, async (tx, ledger) => {
    const [id, token] = [newId(), newInvite(ledger.hub.policy_key)];
    const { expires_at } = await tx
      .insertInto('invites')
      .values({
        id,
        digest: digestOf(token),
        ring,
        reusable,
        lifetime_seconds: shortLived,
        created_by: author.by,
        expires_at: sql`now() + ${expires} * interval '1 second'`,
      })
      .returning('expires_at')
      .executeTakeFirstOrThrow();
    const expiresAt = expires_at.toISOString();
    ledger.event('fleet.invited', { id, ring, reusable, lifetimeSeconds: shortLived, expiresAt, ...author });
    return { id, token, expiresAt };
  });
}

/** Those that can still be used. */
export async function listInvites(db: HubDatabase): Promise<ListedInvite[]> {
  const rows = await db
    .selectFrom('invites')
    .select(['id', 'ring', 'reusable', 'uses', 'created_by as createdBy', 'expires_at'])
    .where(IS_USABLE)
    .orderBy('created_at')
    .execute();
  return rows.map(({ expires_at, ...invite }) => ({ ...invite, expiresAt: expires_at.toISOString() }));
}

export function revokeInvite(db: HubDatabase, id: string, author: Author): Promise<void> {
  return change(db, async (tx, ledger) => {
    const invite = await tx
      .updateTable('invites')
      .set({ expires_at: sql`'epoch'` })
      .where('id', '=', id)
      .where(IS_USABLE)
      .returning('id')
      .executeTakeFirst();
    ledger.event('fleet.invite_revoked', { ...found(invite, 'usable invite'), ...author });
  });
}
