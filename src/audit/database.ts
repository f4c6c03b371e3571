import { closeSync, openSync, rmSync, statSync } from 'node:fs';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { HookgateError } from '../errors.js';
import { DAMAGED } from './trouble.js';

export type Database = DatabaseSyncInstance;

export interface Tables {
  /** One row. `tree` and `pruned` are frontiers as JSON: of every record, and of those that retention removed. */
  log: { id: string; checkpoint: string; tree: string; pruned: string };
  records: { seq: number; body: string };
  /** Earlier checkpoints, which narrow down where a log was rewritten. */
  checkpoints: { size: number; note: string };
  /** Derived from the records: see segment.ts. */
  search_index: { field: string; segment: number; terms: Uint8Array };
}

/** The schema version is the number of steps taken. Add steps; never edit one that was released. */
const MIGRATIONS = [
  `CREATE TABLE log (id TEXT NOT NULL, checkpoint TEXT NOT NULL, tree TEXT NOT NULL, pruned TEXT NOT NULL) STRICT;
   CREATE TABLE records (seq INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;
   CREATE TABLE checkpoints (size INTEGER PRIMARY KEY, note TEXT NOT NULL) STRICT;
   CREATE TABLE search_index (
     field TEXT NOT NULL, segment INTEGER NOT NULL, terms BLOB NOT NULL, PRIMARY KEY (field, segment)
   ) STRICT;`,
];

const BUSY_TIMEOUT_MS = 2000;

/** For each database that we write: its file, and that file's stamp as we left it. */
const watched = new WeakMap<Database, { path: string; stamp: string; damage?: string }>();

function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.size} ${stats?.mtimeMs}`;
}

function firstFault(database: Database): string | undefined {
  database.exec('PRAGMA shrink_memory');
  const { quick_check: fault } = database.prepare('PRAGMA quick_check(1)').get() as { quick_check: string };
  return fault === 'ok' ? undefined : fault.replaceAll('\n', ' ');
}

/** SQLite works from its cache, and would go on taking records after something else had ruined the file. */
export function inTransaction(database: Database, work: () => void): void {
  const file = watched.get(database);
  if (!file) return transact(database, work);
  const stamp = stampOf(file.path);
  if (stamp !== file.stamp) Object.assign(file, { damage: firstFault(database), stamp });
  if (file.damage) throw new Error(`${DAMAGED} (${file.damage})`);
  try {
    transact(database, work);
  } finally {
    file.stamp = stampOf(file.path);
  }
}

function transact(database: Database, work: () => void): void {
  database.exec('BEGIN IMMEDIATE');
  try {
    work();
    database.exec('COMMIT');
  } finally {
    if (database.isTransaction) database.exec('ROLLBACK');
  }
}

function schemaVersionOf(database: Database, path: string): number {
  const { user_version: version } = database.prepare('PRAGMA user_version').get() as { user_version: number };
  if (version > MIGRATIONS.length)
    throw new HookgateError('unavailable', `${path} was written by a newer Hookgate. Upgrade this one.`);
  return version;
}

/** SQLite would take an emptied or missing file for a new database, and delete the write-ahead log beside it. */
function isPresent(path: string): boolean {
  const [size, logSize] = [path, `${path}-wal`].map(
    (file) => statSync(file, { throwIfNoEntry: false })?.size,
  );
  if (size === 0) throw new Error(`${DAMAGED} (the file is empty)`);
  if (size === undefined && logSize) throw new Error(`${DAMAGED} (only its write-ahead log is left)`);
  return size !== undefined;
}

/** `initialise` fills a new database, in the transaction that creates its tables. */
export function openForWriting(path: string, initialise: (database: Database) => void): Database {
  if (isPresent(path)) return openAndMigrate(path, initialise);
  // SQLite gives its other files the mode of this one.
  closeSync(openSync(path, 'a', 0o600));
  try {
    return openAndMigrate(path, initialise);
  } finally {
    if (statSync(path).size === 0) rmSync(path);
  }
}

function openAndMigrate(path: string, initialise: (database: Database) => void): Database {
  const database = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS });
  // `fullfsync` is what makes a sync reach the disk on macOS.
  database.exec(`PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 33554432`);
  inTransaction(database, () => {
    const version = schemaVersionOf(database, path);
    for (const step of MIGRATIONS.slice(version)) database.exec(step);
    if (version === 0) initialise(database);
    if (version < MIGRATIONS.length) database.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
  watched.set(database, { path, stamp: stampOf(path) });
  return database;
}

export function openForReading(path: string): Database {
  isPresent(path);
  const database = new DatabaseSync(path, { readOnly: true, timeout: BUSY_TIMEOUT_MS });
  if (schemaVersionOf(database, path) < MIGRATIONS.length)
    throw new HookgateError('unavailable', `${path} has an older format. \`hookgate serve\` upgrades it.`);
  return database;
}
