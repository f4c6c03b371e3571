import { workerData } from 'node:worker_threads';
import { serve } from '../../src/support/thread.js';
import { createRedactor } from '../../src/secrets/index.js';
import { resultWork } from './result-work.js';

serve(resultWork(createRedactor(workerData as string)));
