// What an administrator's command works out before it signs. The hub's word is not taken for anything.
import type { KeyObject } from 'node:crypto';
import { HookgateError, messageOf } from '../../errors.js';
import type { ReleaseList, ReleaseNote, Ring } from '../protocol.js';
import { encodeKey } from './keys.js';
import { verifyNote } from './notes.js';

/** Newest first. */
export type History = ReleaseNote[];
export type Draft = Pick<ReleaseNote, 'ring' | 'revision' | 'digest' | 'rollbackTo'>;

export function checkKey({ policyKey }: ReleaseList, key: KeyObject): void {
  if (policyKey && policyKey !== encodeKey(key))
    throw new HookgateError('conflict', 'This fleet has another policy key, which its sidecars have pinned.');
}

/** Read from the signed notes, so that a hub cannot get a bundle of its choice signed again. */
export function verifiedHistory(list: ReleaseList, key: KeyObject): Promise<History> {
  checkKey(list, key);
  const verified = list.releases.map(async ({ serial, note }) => {
    try {
      const signed = await verifyNote(note, key);
      if (signed.fleetId !== list.fleetId) throw new Error('it was signed for another fleet');
      return signed;
    } catch (cause) {
      throw new HookgateError('conflict', `The hub's release ${serial} is not genuine: ${messageOf(cause)}`);
    }
  });
  return Promise.all(verified).then((notes) => notes.sort((left, right) => right.serial - left.serial));
}

/** The releases that machines in `ring` take. The first is in force. */
export const releasesOf = <Note extends ReleaseNote>(history: Note[], ring: Ring) =>
  history.filter((note) => note.ring === ring || note.ring === 'all');

function releaseNumbered(history: History, serial: number | undefined): ReleaseNote {
  const found = history.find((note) => serial === undefined || note.serial === serial);
  if (found) return found;
  throw new HookgateError(
    'not_found',
    serial === undefined ? 'Nothing has been published yet.' : `There is no release ${serial}.`,
  );
}

/** Releases to all what the canaries run. A `serial` makes sure that this is still the release that was tried. */
export function promotion(history: History, serial?: number): Draft {
  const newest = releaseNumbered(history, undefined);
  const { ring, revision, digest } = releaseNumbered(history, serial);
  if (ring === 'all')
    throw new HookgateError('conflict', `Release ${serial ?? newest.serial} went to all machines already.`);
  if (serial !== undefined && serial !== newest.serial)
    throw new HookgateError(
      'conflict',
      `The canaries no longer run release ${serial}, but ${newest.serial}.`,
    );
  return { ring: 'all', revision, digest };
}

/** What `ring` ran before. A second rollback goes further back, never forward to what the first one withdrew. */
function predecessor(history: History, ring: Ring): ReleaseNote {
  const seen = releasesOf(history, ring);
  let before = Infinity;
  for (const note of seen) {
    if (note.serial >= before) continue;
    if (note.revision !== seen[0]?.revision) return note;
    if (note.rollbackTo) before = note.rollbackTo + 1;
  }
  throw new HookgateError(
    'not_found',
    `The ring "${ring}" has no earlier policy. Publish a mended one instead.`,
  );
}

/** Without a `ring`, it is that of the newest release. */
export function rollback(history: History, serial?: number, chosenRing?: Ring): Draft {
  const ring = chosenRing ?? releaseNumbered(history, undefined).ring;
  const target = serial === undefined ? predecessor(history, ring) : releaseNumbered(history, serial);
  return { ring, revision: target.revision, digest: target.digest, rollbackTo: target.serial };
}
