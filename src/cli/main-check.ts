import { config } from 'zod/v4/core';
import * as check from './check.js';
import { run } from './run.js';

// Each schema is used once, so compiling it would cost more than it saves.
config({ jitless: true });

void run({ check: () => Promise.resolve(check) });
