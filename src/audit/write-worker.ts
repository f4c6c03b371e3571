import { workerData } from 'node:worker_threads';
import { serve } from '../support/thread.js';
import { Writer, type WriterOptions } from './writer.js';

serve(new Writer(workerData as WriterOptions));
