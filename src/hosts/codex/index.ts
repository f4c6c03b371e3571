import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../host.js';
import { wiredByHooks } from '../installed-hook.js';
import { findProgram } from '../programs.js';
import { adapter } from './adapter.js';
import {
  codexHome,
  connect,
  disconnect,
  EVENTS,
  HOST,
  managed,
  managedHandler,
  userHooks,
} from './connect.js';
import { problems } from './doctor.js';

export const codex: Host = {
  name: HOST,
  title: 'Codex',
  adapter,
  // The editor extension and the desktop app read the same settings, and put nothing on PATH.
  isInstalled: (machine) =>
    Boolean(findProgram(machine, 'codex')) || existsSync(join(codexHome(machine), 'sessions')),
  ...wiredByHooks({
    handlerOf: (machine, event) => managedHandler(machine, event) ?? userHooks(machine).handlers(event)[0],
    events: EVENTS,
    probed: ['PreToolUse', 'PostToolUse'],
    shellTool: 'Bash',
  }),
  connect,
  disconnect,
  managed,
  problems,
};
