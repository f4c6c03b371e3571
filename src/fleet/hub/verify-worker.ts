import { workerData } from 'node:worker_threads';
import { serve } from '../../support/thread.js';
import { verifyFleet } from '../verify/fleet.js';
import { connect } from './database.js';
import { readManifest, readRows } from './evidence.js';

const db = connect(workerData as string);

serve({
  async verify() {
    const manifest = await readManifest(db);
    const { intact, records, problems } = await verifyFleet({
      manifest,
      rows: (after, through) => readRows(db, after, through),
    });
    return { intact, records, problems };
  },
});
