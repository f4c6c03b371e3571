import { DatabaseSync } from '@photostructure/sqlite';
import { systemCodeOf } from '../errors.js';
import type { Database } from './database.js';
import { parseRecord, type StoredRecord } from './record.js';
import { isObstacle } from './trouble.js';

/** Across damage the steps grow by this share, since nothing readable may say where the log starts or ends. */
const STEP_GROWTH = 0.01;

type Statement = ReturnType<Database['prepare']>;

/** The first record from `seq` on, or why there is none. */
function recordFrom(query: () => Statement, seq: number): StoredRecord | 'end' | 'damage' {
  try {
    const row = query().get(seq) as StoredRecord | undefined;
    if (!row) return 'end';
    return row.seq >= seq && parseRecord(row.body)?.seq === row.seq ? row : 'damage';
  } catch (error) {
    if (isObstacle(error) || !systemCodeOf(error)) throw error;
    return 'damage';
  }
}

/** The text of each record that a damaged database still gives. A scan would stop at the first bad page. */
export function* readableRecords(path: string): Generator<string> {
  const database = new DatabaseSync(path, { readOnly: true, defensive: false });
  // Preparing it fails too, if the schema is damaged.
  let statement: Statement | undefined;
  const query = () =>
    (statement ??= database.prepare('SELECT seq, body FROM records WHERE seq >= ? ORDER BY seq LIMIT 1'));
  try {
    // Without this, SQLite reads nothing of a file that was cut short.
    database.exec('PRAGMA writable_schema = ON');
    for (let seq = 1, done = 0, misses = 0; seq <= Number.MAX_SAFE_INTEGER;) {
      const found = recordFrom(query, seq);
      if (found === 'damage')
        [done, seq] = [seq, seq + Math.ceil(STEP_GROWTH * (1 + STEP_GROWTH) ** misses++)];
      // The last step may have passed over readable records.
      else if (seq > done + 1) [seq, misses] = [done + 1, 0];
      else if (found === 'end') return;
      else {
        yield found.body;
        [done, seq, misses] = [found.seq, found.seq + 1, 0];
      }
    }
  } finally {
    database.close();
  }
}
