import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Connection, Machine } from '../connection.js';
import type { Host, Plan } from '../host.js';
import { inHostPlugin } from '../in-host-plugin.js';
import { findProgram } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import { probe, problems } from './doctor.js';
import { PatchFile } from './patch-file.js';
import { patchPath, pluginPath, profilesPath } from './places.js';

const OFF_SWITCHES =
  'Whoever starts dsh can switch Hookgate off, with --patch or another DSH_HOME. A repository cannot.';

// A running dsh reloads its patch file, so the plugin is there before its row, and goes after it.
function connect(connection: Connection): Plan {
  const [patch, plugin] = [new PatchFile(patchPath(connection)), pluginPath(connection)];
  const withheld = connection.withheldVariables.join(', ');
  return {
    edits: [
      { path: plugin, content: inHostPlugin(connection, 'dsh') },
      { path: patch.path, content: patch.withRow(pathToFileURL(plugin).href) },
    ],
    notes: [
      OFF_SWITCHES,
      ...(withheld ? [`These variables are withheld from every command: ${withheld}.`] : []),
    ],
  };
}

function disconnect(machine: Machine): Plan {
  const patch = new PatchFile(patchPath(machine));
  const row = patch.row() ? [{ path: patch.path, content: patch.withoutRow() }] : [];
  return { edits: [...row, { path: pluginPath(machine), content: undefined }], notes: [] };
}

export const dsh: Host = {
  name: 'dsh',
  title: 'DeepSeek Harness',
  skillFolders: ({ cwd, home }) =>
    [cwd, home].flatMap((start) => foldersAbove(start, '.dsh/skills', '.agents/skills')),
  // Started with npx, it is not on PATH, but it has made its profiles.
  isInstalled: (machine) => findProgram(machine, 'dsh') !== undefined || existsSync(profilesPath(machine)),
  isConnected: (machine) => new PatchFile(patchPath(machine)).row() !== undefined,
  connect,
  disconnect,
  managed: () => ({
    edits: [],
    notes: [
      `DeepSeek Harness reads no settings that only an administrator can change. ${OFF_SWITCHES}`,
      'Run "hookgate connect dsh" for each user, and "hookgate doctor" on a schedule.',
    ],
  }),
  probe,
  problems,
};
