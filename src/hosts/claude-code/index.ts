import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from '../connection.js';
import type { Host } from '../host.js';
import { probeHandlers } from '../installed-hook.js';
import { findProgram } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import { adapter } from './adapter.js';
import { connect, disconnect, HOST, managed, managedSettings, TOOL_EVENTS, userSettings } from './connect.js';
import { problems } from './doctor.js';

const inForce = (machine: Machine) => managedSettings(machine) ?? userSettings(machine);

export const claudeCode: Host = {
  name: HOST,
  title: 'Claude Code',
  adapter,
  skillFolders: ({ cwd, home }) => [
    ...foldersAbove(cwd, '.claude/skills'),
    join(home, '.claude/skills'),
    join(home, '.claude/plugins/cache/*/*/*/skills'),
  ],
  // The editor extensions and the desktop app read the same settings, and put nothing on PATH.
  isInstalled: (machine) =>
    Boolean(findProgram(machine, 'claude')) || existsSync(join(machine.home, '.claude.json')),
  isConnected: (machine) => TOOL_EVENTS.some((event) => inForce(machine).handlers(event).length > 0),
  connect,
  disconnect,
  managed,
  probe: (machine, call) =>
    probeHandlers(
      machine,
      ['PreToolUse', 'PostToolUse'].map((event) => inForce(machine).handlers(event)[0]),
      { hook_event_name: 'PreToolUse', tool_name: 'Bash' },
      call,
    ),
  problems,
};
