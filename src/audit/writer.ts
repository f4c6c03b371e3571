import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { canonicalJson } from './canonical-json.js';
import { parseCheckpoint, Signer } from './checkpoint.js';
import { inTransaction, openForWriting, type Database, type Tables } from './database.js';
import { IndexWriter } from './index-writer.js';
import { leafHash, MerkleTree, type Frontier } from './merkle.js';
import { parseRecord, PRUNED_EVENT, RECORD_VERSION } from './record.js';
import type { AuditRecord, NewRecord, StoredRecord } from './record.js';
import { segmentOf } from './segment.js';
import { DAMAGED } from './trouble.js';

/** Verdicts wait while records are pruned, so each step is short. */
const PRUNED_AT_ONCE = 2048;

export interface WriterOptions {
  path: string;
  signingKey: string;
}

/**
 * The only writer of a log. Each commit holds its records and a checkpoint that covers them, so no record
 * is ever unsigned, and no checkpoint can be read before its records are on disk.
 */
export class Writer {
  private readonly database: Database;
  private readonly statements;
  private readonly path: string;
  private readonly inode: number;
  private readonly logId: string;
  private readonly signer: Signer;
  private readonly index: IndexWriter;
  private tree: MerkleTree;
  private lastLeaf?: string;
  private unindexed: AuditRecord[] = [];

  constructor({ path, signingKey }: WriterOptions) {
    this.database = openForWriting(path, (database) => {
      const [id, empty] = [randomUUID(), new MerkleTree()];
      database
        .prepare('INSERT INTO log VALUES (?, ?, ?, ?)')
        .run(
          id,
          new Signer(id, signingKey).sign(0, empty.root()),
          JSON.stringify(empty),
          JSON.stringify(empty),
        );
    });
    this.path = path;
    this.inode = statSync(path).ino;
    this.statements = {
      insert: this.database.prepare('INSERT INTO records VALUES (?, ?)'),
      advance: this.database.prepare('UPDATE log SET checkpoint = ?, tree = ?'),
      keep: this.database.prepare('INSERT OR REPLACE INTO checkpoints VALUES (?, ?)'),
    };

    const log = this.logRow();
    this.logId = log.id;
    this.signer = new Signer(log.id, signingKey);
    this.tree = new MerkleTree(JSON.parse(log.tree) as Frontier);
    const newest = this.database.prepare('SELECT * FROM records ORDER BY seq DESC LIMIT 1').get() as
      StoredRecord | undefined;
    this.refuseForgery(log.checkpoint, newest?.seq ?? 0);
    this.lastLeaf = newest && leafHash(newest.body);
    this.index = new IndexWriter(this.database);
    this.index.catchUp();
  }

  size(): number {
    return this.tree.size;
  }

  /** Takes a JSON array of `NewRecord`, and gives the size of the log once they are on disk. */
  append(json: string): number {
    this.commit(JSON.parse(json) as NewRecord[]);
    return this.tree.size;
  }

  /** Removes some of the oldest records that precede the time `before`, none after `through`. Gives their number. */
  prune(before: string, through: number): number {
    const pruned = new MerkleTree(JSON.parse(this.logRow().pruned) as Frontier);
    const from = pruned.size + 1;
    const oldest = this.database.prepare('SELECT * FROM records WHERE seq <= ? ORDER BY seq LIMIT ?');
    // A record that a wrong clock dated in the future is as old as the next one with a possible time.
    const nextTime = this.database.prepare(
      "SELECT body ->> 'time' AS time FROM records WHERE seq > ? AND time <= ? ORDER BY seq LIMIT 1",
    );
    const now = new Date().toISOString();
    let standIn: string | undefined;
    for (const { seq, body } of oldest.all(through, PRUNED_AT_ONCE) as StoredRecord[]) {
      const record = parseRecord(body);
      if (!record || seq !== pruned.size + 1) break;
      standIn =
        record.time > now
          ? (standIn ?? (nextTime.get(seq, now) as AuditRecord | undefined)?.time)
          : undefined;
      if ((standIn ?? record.time) >= before) break;
      pruned.append(leafHash(body));
    }
    if (pruned.size < from) return 0;

    // The event carries the frontier of what is gone, from which a verifier takes up the tree.
    const details = { from, through: pruned.size, before, subtrees: pruned.subtrees };
    this.indexRecords();
    this.database.exec('PRAGMA secure_delete = ON');
    this.commit([{ kind: 'event', event: PRUNED_EVENT, details }], () => {
      this.database.prepare('DELETE FROM records WHERE seq <= ?').run(pruned.size);
      this.database.prepare('DELETE FROM checkpoints WHERE size <= ?').run(pruned.size);
      this.database.prepare('UPDATE log SET pruned = ?').run(JSON.stringify(pruned));
      this.index.forgetThrough(pruned.size);
    });
    return pruned.size - from + 1;
  }

  close(): void {
    this.indexRecords();
    this.database.close();
  }

  private logRow(): Tables['log'] {
    const row = this.database.prepare('SELECT * FROM log').get() as Tables['log'] | undefined;
    if (!row) throw new Error(`${DAMAGED} (it has lost its checkpoint)`);
    return row;
  }

  /** Going on from a tree that we did not sign would put our signature on someone else's history. */
  private refuseForgery(note: string, newestSeq: number): void {
    const checkpoint = parseCheckpoint(note);
    if (!checkpoint || !this.signer.verifier.hasSigned(checkpoint))
      throw new Error(`${DAMAGED} (its checkpoint was not signed with the key in this state directory)`);
    if (
      checkpoint.size !== this.tree.size ||
      checkpoint.root !== this.tree.root() ||
      newestSeq > checkpoint.size
    )
      throw new Error(`${DAMAGED} (it was changed after its last checkpoint)`);
  }

  private commit(drafts: NewRecord[], alongside?: () => void): void {
    // SQLite would go on writing to a file that nobody can open again.
    if (statSync(this.path, { throwIfNoEntry: false })?.ino !== this.inode)
      throw new Error(`${this.path} was removed or replaced. Restart the gateway`);

    const tree = new MerkleTree(this.tree);
    const now = new Date().toISOString();
    const records = drafts as AuditRecord[];
    let prev = this.lastLeaf;
    inTransaction(this.database, () => {
      for (const record of records) {
        record.v = RECORD_VERSION;
        record.id = randomUUID();
        record.logId = this.logId;
        record.seq = tree.size + 1;
        record.prev = prev;
        record.time ??= now;
        const body = canonicalJson(record);
        this.statements.insert.run(record.seq, body);
        prev = leafHash(body);
        tree.append(prev);
      }
      const note = this.signer.sign(tree.size, tree.root());
      this.statements.advance.run(note, JSON.stringify(tree));
      if (segmentOf(tree.size + 1) > segmentOf(this.tree.size + 1)) this.statements.keep.run(tree.size, note);
      alongside?.();
    });
    this.tree = tree;
    this.lastLeaf = prev;

    // Indexing comes after the reply, while the main thread is busy answering.
    if (this.unindexed.length === 0) setImmediate(() => this.indexRecords());
    this.unindexed = this.unindexed.concat(records);
  }

  private indexRecords(): void {
    for (const record of this.unindexed.splice(0)) this.index.add(record);
  }
}
