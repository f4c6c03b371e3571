import { join } from 'node:path';
import type { Host } from '../host.js';
import { wiredByHooks } from '../installed-hook.js';
import { findProgram } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import { adapter } from './adapter.js';
import { connect, disconnect, EVENTS, HOST, managed, managedSettings, userSettings } from './connect.js';
import { problems } from './doctor.js';

export const geminiCli: Host = {
  name: HOST,
  title: 'Gemini CLI',
  adapter,
  skillFolders: ({ cwd, home }) => [
    ...foldersAbove(cwd, '.gemini/skills', '.agents/skills'),
    ...['.gemini/skills', '.agents/skills', '.gemini/extensions/*/skills'].map((path) => join(home, path)),
  ],
  isInstalled: (machine) => Boolean(findProgram(machine, 'gemini')),
  ...wiredByHooks({
    handlerOf: (machine, event) => (managedSettings(machine) ?? userSettings(machine)).handlers(event)[0],
    events: EVENTS,
    probed: ['BeforeTool', 'AfterTool'],
    shellTool: 'run_shell_command',
  }),
  connect,
  disconnect,
  managed,
  problems,
};
