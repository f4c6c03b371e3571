import { join, resolve } from 'node:path';
import type { Machine } from '../connection.js';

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
