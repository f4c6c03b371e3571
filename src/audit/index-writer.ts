import { inTransaction, type Database } from './database.js';
import { parseRecord, type AuditRecord, type StoredRecord } from './record.js';
import { firstSeqOf, SegmentBuilder, segmentOf, TIME_RANGE } from './segment.js';

/** Keeps the search index up with the records. It writes only when a segment is full. */
export class IndexWriter {
  private builder = new SegmentBuilder(0);

  constructor(private readonly database: Database) {}

  /** Takes up the records that came after the last full segment. */
  catchUp(): void {
    const { indexed } = this.database
      .prepare('SELECT coalesce(max(segment), -1) AS indexed FROM search_index WHERE field = ?')
      .get(TIME_RANGE) as { indexed: number };
    const read = this.database.prepare('SELECT seq, body FROM records WHERE seq >= ? ORDER BY seq LIMIT 256');
    this.builder = new SegmentBuilder(indexed + 1);
    for (let next = firstSeqOf(indexed + 1), rows; (rows = read.all(next) as StoredRecord[]).length > 0;)
      for (const { seq, body } of rows) {
        const record = parseRecord(body);
        if (record?.seq === seq) this.add(record);
        next = seq + 1;
      }
  }

  add(record: AuditRecord): void {
    if (segmentOf(record.seq) !== this.builder.segment)
      this.builder = new SegmentBuilder(segmentOf(record.seq));
    this.builder.add(record);
    if (this.builder.isFull) this.store(this.builder);
  }

  /** Drops every segment that holds terms of the records up to `seq`. */
  forgetThrough(seq: number): void {
    this.database.prepare('DELETE FROM search_index WHERE segment <= ?').run(segmentOf(seq));
    if (this.builder.segment <= segmentOf(seq)) this.builder = new SegmentBuilder(this.builder.segment);
  }

  private store(builder: SegmentBuilder): void {
    const insert = this.database.prepare('INSERT OR REPLACE INTO search_index VALUES (?, ?, ?)');
    try {
      inTransaction(this.database, () => {
        for (const [field, terms] of builder.rows()) insert.run(field, builder.segment, terms);
      });
    } catch {
      // The records are safe, and a search reads a segment that has no index. The next append reports the cause.
    }
  }
}
