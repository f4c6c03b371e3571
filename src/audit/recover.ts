import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { HookgateError } from '../errors.js';
import { createRedactor, REDACTION_KEY_FILE } from '../secrets/index.js';
import { lockState } from '../state/lock.js';
import type { StateDirectory } from '../state/directory.js';
import { isSigningKey } from './checkpoint.js';
import { DATABASE_FILE, SIGNING_KEY_FILE } from './files.js';
import { openAuditLog } from './log.js';
import { existingDatabase } from './reader.js';
import { readableRecords } from './salvage.js';
import { verifyDatabase } from './verify/database.js';

const RECOVERED_EVENT = 'audit.recovered';
export const SALVAGE_FILE = 'salvaged.jsonl';
const NEW_DATABASE_FILE = `${DATABASE_FILE}.new`;
const filesOf = (database: string) => [database, `${database}-wal`, `${database}-shm`];

export interface Recovery {
  /** The folder that now holds the damaged files. */
  evidence: string;
  files: { name: string; size: number; sha256: string }[];
  problems: string[];
  /** How many records could be copied into `SALVAGE_FILE`. */
  salvaged: number;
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

async function salvage(state: StateDirectory): Promise<number> {
  const path = state.file(DATABASE_FILE);
  let count = 0;
  function* lines() {
    // SQLite would delete the write-ahead log of an empty file.
    if (!statSync(path, { throwIfNoEntry: false })?.size) return;
    for (const body of readableRecords(path)) {
      count += 1;
      yield `${body}\n`;
    }
  }
  await pipeline(lines, createWriteStream(state.file(SALVAGE_FILE), { mode: 0o600 }));
  return count;
}

/** Sets a damaged audit aside, and begins a new log whose first record says what was set aside and why. */
export async function recoverAudit(state: StateDirectory): Promise<Recovery> {
  if (!existsSync(state.file(`${DATABASE_FILE}-wal`))) existingDatabase(state);
  const unlock = lockState(state);
  try {
    const damage = await findDamage(state);
    const salvaged = await salvage(state);
    const names = [...filesOf(DATABASE_FILE), SALVAGE_FILE].filter((name) => existsSync(state.file(name)));
    const recovery = {
      ...damage,
      salvaged,
      evidence: state.file(`damaged-${new Date().toISOString().replaceAll(':', '')}`),
      files: await Promise.all(names.map((name) => describeFile(state, name))),
    };

    const setAside = (name: string) => renameSync(state.file(name), join(recovery.evidence, name));
    mkdirSync(recovery.evidence, { mode: 0o700 });
    const key = state.read(SIGNING_KEY_FILE);
    if (key && !isSigningKey(key)) setAside(SIGNING_KEY_FILE);

    // The record comes first, so that the log has not moved if it cannot be written.
    for (const name of filesOf(NEW_DATABASE_FILE)) state.remove(name);
    const redactor = createRedactor(state.secret(REDACTION_KEY_FILE));
    const log = await openAuditLog({ state, redactor, file: NEW_DATABASE_FILE });
    await log.event(RECOVERED_EVENT, recovery).finally(() => log.close());

    names.forEach(setAside);
    renameSync(state.file(NEW_DATABASE_FILE), state.file(DATABASE_FILE));
    return recovery;
  } finally {
    unlock();
  }
}
