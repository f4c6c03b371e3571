import { createHash } from 'node:crypto';
import { createReadStream, existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { HookgateError } from '../errors.js';
import { createRedactor, REDACTION_KEY_FILE } from '../secrets/index.js';
import { lockState } from '../state-lock.js';
import type { StateDirectory } from '../state.js';
import { DATABASE_FILE } from './files.js';
import { openAuditLog } from './log.js';
import { existingDatabase } from './reader.js';
import { verifyDatabase } from './verify/database.js';

const RECOVERED_EVENT = 'audit.recovered';
const NEW_DATABASE_FILE = `${DATABASE_FILE}.new`;
const filesOf = (database: string) => [database, `${database}-wal`, `${database}-shm`];

export interface Recovery {
  /** The folder that now holds the damaged files. */
  evidence: string;
  files: { name: string; size: number; sha256: string }[];
  problems: string[];
  /** Of the damaged log, if it could be read. */
  logId?: string;
}

async function describeFile(state: StateDirectory, name: string): Promise<Recovery['files'][number]> {
  const digest = createHash('sha256');
  await pipeline(createReadStream(state.file(name)), digest);
  return { name, size: statSync(state.file(name)).size, sha256: digest.digest('hex') };
}

async function findDamage(state: StateDirectory): Promise<Pick<Recovery, 'problems' | 'logId'>> {
  if (!existsSync(state.file(DATABASE_FILE))) return { problems: [`${DATABASE_FILE} is gone.`] };
  const { intact, problems, logId } = await verifyDatabase(state);
  if (intact)
    throw new HookgateError('conflict', 'The audit is intact, so there is nothing to recover from.');
  return { problems, logId };
}

/** Sets a damaged audit aside, and begins a new log whose first record says what was set aside and why. */
export async function recoverAudit(state: StateDirectory): Promise<Recovery> {
  if (!existsSync(state.file(`${DATABASE_FILE}-wal`))) existingDatabase(state);
  const unlock = lockState(state);
  try {
    const damage = await findDamage(state);
    const names = filesOf(DATABASE_FILE).filter((name) => existsSync(state.file(name)));
    const recovery = {
      ...damage,
      evidence: state.file(`damaged-${new Date().toISOString().replaceAll(':', '')}`),
      files: await Promise.all(names.map((name) => describeFile(state, name))),
    };

    // The record comes first, so that nothing has moved if it cannot be written.
    for (const name of filesOf(NEW_DATABASE_FILE)) state.remove(name);
    const redactor = createRedactor(state.secret(REDACTION_KEY_FILE));
    const log = await openAuditLog({ state, redactor, file: NEW_DATABASE_FILE });
    await log.event(RECOVERED_EVENT, recovery).finally(() => log.close());

    mkdirSync(recovery.evidence, { mode: 0o700 });
    for (const name of names) renameSync(state.file(name), join(recovery.evidence, name));
    renameSync(state.file(NEW_DATABASE_FILE), state.file(DATABASE_FILE));
    return recovery;
  } finally {
    unlock();
  }
}
