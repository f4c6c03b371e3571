#!/usr/bin/env node
import { createRequire } from 'node:module';

// Nearly all the time of `check` is its start, so it has a build of its own.
if (process.argv[2] === 'check') createRequire(import.meta.url)('./check.cjs');
else await import('./main.js');
