import type { KeyObject } from 'node:crypto';
import { compactVerify, decodeJwt, SignJWT } from 'jose';
import { HookgateError } from '../../errors.js';
import { validate } from '../../support/validate.js';
import { RELEASE_NOTE_TYPE, releaseNoteSchema, type ReleaseNote } from '../protocol.js';
import { algorithmOf, publicHalf } from './keys.js';

export function signNote(note: ReleaseNote, key: KeyObject): Promise<string> {
  return new SignJWT(validate(releaseNoteSchema, note))
    .setProtectedHeader({ alg: algorithmOf(key), typ: RELEASE_NOTE_TYPE })
    .sign(key);
}

export async function verifyNote(note: string, key: KeyObject): Promise<ReleaseNote> {
  const { protectedHeader } = await compactVerify(note, publicHalf(key)).catch(() => {
    throw new HookgateError('invalid_request', 'note: not signed with this policy key');
  });
  if (protectedHeader.typ !== RELEASE_NOTE_TYPE)
    throw new HookgateError('invalid_request', 'note: not a release note');
  return validate(releaseNoteSchema, decodeJwt(note), ['note']);
}
