import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Connection, Machine } from '../connection.js';
import type { FileEdit } from '../file-edits.js';
import type { Host, Problem } from '../host.js';
import { importInstalled, managedPlugin, installedSource, pluginEdit } from '../in-host-plugin.js';
import type { ProbeCall } from '../probe.js';
import { error, reconnect, warning } from '../problem.js';
import { findProgram } from '../programs.js';
import type plugin from './plugin-entry.js';

const HOST = 'opendesk';
const ENTRY = 'index.mjs';
const MANIFEST = 'opendesk.plugin.json';
const MANAGED_DIRECTORY = '/etc/hookgate/opendesk-plugins';

function configDirectory({ env, home }: Machine): string {
  if (env.OPENDESK_CONFIG_DIRECTORY) return resolve(env.OPENDESK_CONFIG_DIRECTORY);
  return process.platform === 'win32' && env.APPDATA
    ? join(env.APPDATA, 'opendesk')
    : join(home, '.opendesk');
}

const folderOf = (machine: Machine) => join(configDirectory(machine), 'plugins', 'hookgate');
const entryOf = (machine: Machine) => join(folderOf(machine), ENTRY);
const isConnected = (machine: Machine) => installedSource(entryOf(machine)) !== undefined;

function manifest(folder: string, more?: object): FileEdit {
  const fields = { schemaVersion: 1, id: 'hookgate', displayName: 'Hookgate', entry: ENTRY, apiVersion: 1 };
  const content = `${JSON.stringify({ ...fields, capabilities: ['hook'], ...more }, null, 2)}\n`;
  return { path: join(folder, MANIFEST), content };
}

async function probe(machine: Machine, { taskId, command }: ProbeCall): Promise<string | undefined> {
  type Output = { args?: unknown; deny?: { message?: string } };
  const callbacks = new Map<string, (input: never, output: never) => Promise<unknown>>();
  const installed = await importInstalled<typeof plugin>(entryOf(machine));
  const dispose = installed.setup({ hooks: { on: (name, callback) => callbacks.set(name, callback) } });
  const input = { tool: 'terminal-executeBash', taskId, callId: command };
  const fire = async (hook: string, output: Output) => {
    await callbacks.get(hook)?.(input as never, output as never);
    return output.deny?.message;
  };
  try {
    return (
      (await fire('tool.validate.before', { args: { command } })) ?? (await fire('tool.execute.before', {}))
    );
  } finally {
    dispose();
  }
}

function problems(connection: Connection): Problem[] {
  const found: Problem[] = [];
  const manifestPath = join(folderOf(connection), MANIFEST);
  if (!existsSync(manifestPath)) found.push(error(`${manifestPath} is missing.`, reconnect(HOST)));
  found.push(
    warning(
      'Hookgate cannot ask OpenDesk whether the plugin is enabled, and a disabled one enforces nothing.',
      'Run one command in OpenDesk, and look for it with: hookgate audit list',
    ),
  );
  return found;
}

export const opendesk: Host = {
  name: HOST,
  title: 'OpenDesk',
  isInstalled: (machine) =>
    findProgram(machine, 'opendesk') !== undefined || existsSync(configDirectory(machine)),
  isConnected,
  probe,
  problems,

  connect: (connection) => ({
    edits: [pluginEdit(connection, HOST, entryOf(connection)), manifest(folderOf(connection))],
    notes: [
      'This plugin was tested against a stand-in, not against OpenDesk. Run one command there, and look for it with: hookgate audit list',
    ],
  }),

  disconnect: (machine) => ({
    edits: (isConnected(machine) ? [MANIFEST, ENTRY] : []).map((name) => ({
      path: join(folderOf(machine), name),
      content: undefined,
    })),
    notes: [],
  }),

  managed(connection) {
    const folder = join(MANAGED_DIRECTORY, 'hookgate');
    return {
      edits: [
        { path: join(folder, ENTRY), content: managedPlugin(connection, HOST) },
        manifest(folder, { system: true }),
      ],
      notes: [
        `Start OpenDesk with --plugins-directory ${MANAGED_DIRECTORY}. Later revisions then refuse to disable or uninstall the plugin.`,
        `Remove the user's own copy first, because OpenDesk drops plugins that share an id: hookgate disconnect ${HOST}`,
        'OpenDesk has no managed settings, so a user who starts it without that directory is not guarded.',
      ],
    };
  },
};
