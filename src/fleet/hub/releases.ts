import { decodeJwt } from 'jose';
import { HookgateError, messageOf } from '../../errors.js';
import { revisionOf, unpackBundle } from '../../policy/bundle.js';
import { algorithmOf, decodeKey, encodeKey } from '../policy/keys.js';
import { verifyNote } from '../policy/notes.js';
import { digestOf, MAX_BUNDLE_BYTES, releaseNoteSchema } from '../protocol.js';
import type { PublishRequest, Release, ReleaseList, ReleaseNote, Ring } from '../protocol.js';
import { hubRow, type HubDatabase } from './database.js';
import { change, type Author, type Ledger } from './ledger.js';

const invalid = (message: string) => new HookgateError('invalid_request', message);

// Sidecars check all this for themselves. The hub checks too, so that a mistake is met by whoever publishes.
async function checkBundle(content: Buffer, { digest, revision }: ReleaseNote): Promise<void> {
  if (content.length > MAX_BUNDLE_BYTES)
    throw new HookgateError('too_large', `bundle: larger than ${MAX_BUNDLE_BYTES / 2 ** 20} MiB`);
  if (digestOf(content) !== digest) throw invalid('bundle: not the one that the note was signed for');
  const bundle = await unpackBundle(content).catch((error: unknown) => {
    throw invalid(`bundle: ${messageOf(error)}`);
  });
  if (revisionOf(bundle) !== revision) throw invalid('bundle: not of the revision that the note gives');
}

/** It stays for good, so it has to be a key that can sign, in the spelling that others compare. */
async function pinKey(tx: HubDatabase, ledger: Ledger, given: string, author: Author): Promise<void> {
  const key = decodeKey(given);
  algorithmOf(key);
  const policyKey = encodeKey(key);
  if (ledger.hub.policy_key === policyKey) return;
  if (ledger.hub.policy_key)
    throw new HookgateError('conflict', 'This fleet has another policy key, which its sidecars have pinned.');
  await tx.updateTable('hub').set({ policy_key: policyKey }).execute();
  ledger.event('fleet.signer_pinned', { digest: digestOf(Buffer.from(policyKey, 'base64url')), ...author });
}

export function setPolicyKey(db: HubDatabase, policyKey: string, author: Author): Promise<void> {
  return change(db, (tx, ledger) => pinKey(tx, ledger, policyKey, author));
}

export async function publish(db: HubDatabase, request: PublishRequest, author: Author): Promise<Release> {
  const note = await verifyNote(request.note, decodeKey(request.policyKey));
  const { serial, ring, digest } = note;
  const content = request.bundle === undefined ? undefined : Buffer.from(request.bundle, 'base64');
  if (content) await checkBundle(content, note);

  return change(db, async (tx, ledger) => {
    if (note.fleetId !== ledger.hub.fleet_id) throw invalid('note: signed for another fleet');
    await pinKey(tx, ledger, request.policyKey, author);
    const latest = await releaseFor(tx, 'canary');
    if (latest && serial <= latest.serial)
      throw new HookgateError(
        'conflict',
        `Release ${latest.serial} was published meanwhile. Look, and try again.`,
      );
    if (!(await tx.selectFrom('bundles').select('digest').where('digest', '=', digest).executeTakeFirst())) {
      if (!content) throw invalid('bundle: needed, because no earlier release has this digest');
      await tx.insertInto('bundles').values({ digest, content }).execute();
    }
    const row = await tx
      .insertInto('releases')
      .values({ serial, ring, digest, note: request.note, published_by: author.by })
      .returningAll()
      .executeTakeFirstOrThrow();
    const { revision, rollbackTo, comment } = note;
    const details = { serial, ring, revision, digest, rollbackTo, comment, ...author };
    ledger.event(rollbackTo ? 'fleet.rolled_back' : 'fleet.released', details, { policyRevision: revision });
    return releaseOf(row);
  });
}

function releaseOf(row: { note: string; published_by: string; published_at: Date }): Release {
  return {
    ...releaseNoteSchema.parse(decodeJwt(row.note)),
    note: row.note,
    publishedBy: row.published_by,
    publishedAt: row.published_at.toISOString(),
  };
}

export async function listReleases(db: HubDatabase): Promise<ReleaseList> {
  const { fleet_id, policy_key } = await hubRow(db);
  const rows = await db.selectFrom('releases').selectAll().orderBy('serial', 'desc').execute();
  return { fleetId: fleet_id, policyKey: policy_key ?? undefined, releases: rows.map(releaseOf) };
}

/** What a machine in `ring` should be running. */
export async function releaseFor(db: HubDatabase, ring: Ring): Promise<Release | undefined> {
  const row = await db
    .selectFrom('releases')
    .selectAll()
    .where('ring', 'in', [ring, 'all'])
    .orderBy('serial', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row && releaseOf(row);
}

export async function bundleOf(db: HubDatabase, { digest }: Release): Promise<Buffer> {
  const row = db.selectFrom('bundles').select('content').where('digest', '=', digest);
  return (await row.executeTakeFirstOrThrow()).content;
}
