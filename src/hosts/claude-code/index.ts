import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../host.js';
import { wiredByHooks } from '../installed-hook.js';
import { findProgram } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import { adapter } from './adapter.js';
import { connect, disconnect, HOST, managed, managedSettings, TOOL_EVENTS, userSettings } from './connect.js';
import { problems } from './doctor.js';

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
  ...wiredByHooks({
    handlerOf: (machine, event) => (managedSettings(machine) ?? userSettings(machine)).handlers(event)[0],
    events: TOOL_EVENTS,
    probed: ['PreToolUse', 'PostToolUse'],
    shellTool: 'Bash',
  }),
  connect,
  disconnect,
  managed,
  problems,
};
