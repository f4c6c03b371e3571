import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../host.js';
import { probeHandlers } from '../installed-hook.js';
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
  isConnected: (machine) =>
    Boolean(managedHandler(machine)) || EVENTS.some((event) => userHooks(machine).handlers(event).length > 0),
  connect,
  disconnect,
  managed,
  probe(machine, call) {
    const handlers = ['PreToolUse', 'PostToolUse'].map(
      (event) => managedHandler(machine, event) ?? userHooks(machine).handlers(event)[0],
    );
    return probeHandlers(machine, handlers, { hook_event_name: 'PreToolUse', tool_name: 'Bash' }, call);
  },
  problems,
};
