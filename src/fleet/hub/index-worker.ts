import { workerData } from 'node:worker_threads';
import { serve } from '../../support/thread.js';
import { connect } from './database.js';
import { indexNextSegment } from './store.js';

const TURN_MS = 2000;

const db = connect(workerData as string);

const indexer = {
  /** Says whether there is more to do. */
  async work(): Promise<boolean> {
    for (const end = Date.now() + TURN_MS; Date.now() < end;) if (!(await indexNextSegment(db))) return false;
    return true;
  },
};
export type Indexer = typeof indexer;

serve(indexer);
