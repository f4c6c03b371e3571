import { HookgateError, messageOf, systemCodeOf } from '../errors.js';
import type { StateDirectory } from '../state/directory.js';

/** Starts each of our own messages about damage. We go by messages, since only they leave a worker thread. */
export const DAMAGED = 'it is damaged';

const DAMAGE = new RegExp(`${DAMAGED}|malformed|not a database|no such (?:table|column)|file format`);
const WAY_BACK =
  'With the gateway stopped, `hookgate audit recover` keeps it as evidence and begins a new log.';
const UNWRITABLE = /disk is full|ENOSPC|EDQUOT|disk I\/O|read-?only|EACCES|EPERM|unable to open/i;
const LOCKED = /is locked|locking protocol/;

/** Trouble that says nothing about what the file holds. */
export const isObstacle = (error: unknown) =>
  [UNWRITABLE, LOCKED].some((kind) => kind.test(messageOf(error)));
export const isDamage = (error: unknown) => DAMAGE.test(messageOf(error));

/** Why the audit's database cannot be used, and what the operator can do about it. */
export function explainTrouble(error: unknown, state: StateDirectory): string {
  const cause = messageOf(error).replace(/\.$/, '');
  if (isDamage(error)) return `${cause}. ${WAY_BACK}`;
  if (LOCKED.test(cause)) return `${cause}. Close the other program that has it open for writing.`;
  if (UNWRITABLE.test(cause))
    return `${cause}. Check that ${state.path} has free space, and that the gateway's user can write there.`;
  return `${cause}.`;
}

/** Damage that a command met in reading the audit, as an error for the user. Anything else stays as it is. */
export function explainIfDamage(error: unknown): unknown {
  const isFromAudit = systemCodeOf(error) === 'ERR_SQLITE_ERROR' || messageOf(error).startsWith(DAMAGED);
  if (!isFromAudit || !isDamage(error)) return error;
  return new HookgateError('unavailable', `The audit cannot be read: ${messageOf(error)}. ${WAY_BACK}`);
}
