import { workerData } from 'node:worker_threads';
import { StateDirectory } from '../state.js';
import { serve } from './thread.js';
import { verifyDatabase } from './verify/database.js';

serve({ verify: () => verifyDatabase(new StateDirectory(workerData as string)) });
