import { join, resolve } from 'node:path';
import type { Machine } from '../connection.js';
import { installedSource } from '../in-host-plugin.js';

export const HOST = 'opencode';

export function configDirectory({ env, home }: Machine): string {
  return join(env.XDG_CONFIG_HOME ? resolve(env.XDG_CONFIG_HOME) : join(home, '.config'), 'opencode');
}

export const pluginPath = (machine: Machine) => join(configDirectory(machine), 'plugins', 'hookgate.js');

export function managedDirectory({ env }: Machine): string {
  if (process.platform === 'darwin') return '/Library/Application Support/opencode';
  return process.platform === 'win32'
    ? join(env.ProgramData ?? 'C:\\ProgramData', 'opencode')
    : '/etc/opencode';
}

export const managedPluginPath = (machine: Machine) => join(managedDirectory(machine), 'hookgate.js');

/** The administrator's copy or else the user's, if either is there. */
export function pluginInForce(machine: Machine): string | undefined {
  return [managedPluginPath(machine), pluginPath(machine)].find(installedSource);
}
