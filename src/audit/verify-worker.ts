import { workerData } from 'node:worker_threads';
import { StateDirectory } from '../state/directory.js';
import { serve } from '../support/thread.js';
import { verifyDatabase } from './verify/database.js';

serve({ verify: () => verifyDatabase(new StateDirectory(workerData as string)) });
