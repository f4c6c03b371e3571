#!/usr/bin/env node
import { checkScript } from './check-script.js';

if (process.argv[2] === 'check') checkScript(import.meta.url).run();
else await import('./main.js');
