import { workerData } from 'node:worker_threads';
import { connect, storeOn } from './store.js';
import { serve } from '../support/thread.js';

serve(storeOn(connect(workerData as string)));
