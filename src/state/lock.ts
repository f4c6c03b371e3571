import { existsSync, writeFileSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { HookgateError, messageOf } from '../errors.js';
import { publishedAddress } from './running-gateway.js';
import type { StateDirectory } from './directory.js';

/**
 * Keeps a second gateway off the state directory, and gives the way to let go. Node has no file locks and SQLite
 * has. The system releases one when its process ends, so it is never stale.
 */
export function lockState(state: StateDirectory): () => void {
  const path = state.file('gateway.lock');
  try {
    if (!existsSync(path)) writeFileSync(path, '', { mode: 0o600, flag: 'a' });
    const lock = new DatabaseSync(path);
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => lock.close();
  } catch (cause) {
    if (!messageOf(cause).includes('locked'))
      throw new HookgateError('unavailable', `Cannot lock ${path}: ${messageOf(cause)}`, { cause });
    const other = publishedAddress(state);
    const where = other ? ` (process ${other.pid}, ${other.url})` : '';
    throw new HookgateError(
      'conflict',
      `A gateway is already running on ${state.path}${where}. Use that one, or choose another --state-dir.`,
    );
  }
}
