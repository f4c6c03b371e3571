import { join } from 'node:path';
import type { Machine } from '../connection.js';
import type { Host } from '../host.js';
import { probeHandlers } from '../installed-hook.js';
import { findProgram } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import { adapter } from './adapter.js';
import { connect, disconnect, EVENTS, HOST, managed, managedSettings, userSettings } from './connect.js';
import { problems } from './doctor.js';

const inForce = (machine: Machine) => managedSettings(machine) ?? userSettings(machine);

export const geminiCli: Host = {
  name: HOST,
  title: 'Gemini CLI',
  adapter,
  skillFolders: ({ cwd, home }) => [
    ...foldersAbove(cwd, '.gemini/skills', '.agents/skills'),
    ...['.gemini/skills', '.agents/skills', '.gemini/extensions/*/skills'].map((path) => join(home, path)),
  ],
  isInstalled: (machine) => Boolean(findProgram(machine, 'gemini')),
  isConnected: (machine) => EVENTS.some((event) => inForce(machine).handlers(event).length > 0),
  connect,
  disconnect,
  managed,
  probe: (machine, call) =>
    probeHandlers(
      machine,
      EVENTS.map((event) => inForce(machine).handlers(event)[0]),
      { hook_event_name: 'BeforeTool', tool_name: 'run_shell_command' },
      call,
    ),
  problems,
};
