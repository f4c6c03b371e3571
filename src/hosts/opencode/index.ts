import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Host } from '../host.js';
import { managedPlugin, installedSource, pluginEdit } from '../in-host-plugin.js';
import { findProgram } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import { probe, problems } from './doctor.js';
import { HOST, managedDirectory, managedPluginPath, pluginInForce, pluginPath } from './places.js';

const OFF_SWITCHES =
  'OpenCode 1.x loads no plugin with --pure, and on 2.x a repository can remove this one with "plugins": ["-hookgate"].';

const SHARED_SKILLS = ['.claude/skills', '.agents/skills'];

export const opencode: Host = {
  name: HOST,
  title: 'OpenCode',
  isInstalled: (machine) => findProgram(machine, 'opencode') !== undefined,
  isConnected: (machine) => pluginInForce(machine) !== undefined,
  probe,
  problems,
  skillFolders: ({ cwd, home }) => [
    ...foldersAbove(cwd, '.opencode/skills', '.opencode/skill', ...SHARED_SKILLS),
    ...['.config/opencode/skills', '.config/opencode/skill', ...SHARED_SKILLS].map((path) =>
      join(home, path),
    ),
  ],

  connect: (connection) => ({
    edits: [pluginEdit(connection, HOST, pluginPath(connection))],
    notes: [`${OFF_SWITCHES} To check a project, run hookgate doctor in it.`],
  }),

  disconnect: (machine) => ({
    edits: installedSource(pluginPath(machine)) ? [{ path: pluginPath(machine), content: undefined }] : [],
    notes: [],
  }),

  managed(connection) {
    const plugin = managedPluginPath(connection);
    const settings = `${JSON.stringify({ plugin: [pathToFileURL(plugin).href] }, null, 2)}\n`;
    return {
      edits: [
        { path: plugin, content: managedPlugin(connection, HOST) },
        { path: join(managedDirectory(connection), 'opencode.json'), content: settings },
      ],
      notes: [
        'A project cannot clear a managed plugin on OpenCode 1.x, but --pure still skips it. On 2.x these files are untested.',
        `Remove the user's own copy, or each call is judged twice: hookgate disconnect ${HOST}`,
      ],
    };
  },
};
