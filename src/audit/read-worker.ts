import { workerData } from 'node:worker_threads';
import { connect, storeOn } from './store.js';
import { serve } from './thread.js';

serve(storeOn(connect(workerData as string)));
