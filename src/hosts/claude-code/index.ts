import type { Host } from '../host.js';
import { findProgram } from '../programs.js';
import { adapter } from './adapter.js';
import { connect, disconnect, userSettings } from './connect.js';

export const claudeCode: Pick<
  Host,
  'name' | 'title' | 'adapter' | 'isInstalled' | 'isConnected' | 'connect' | 'disconnect'
> = {
  name: 'claude-code',
  title: 'Claude Code',
  adapter,
  isInstalled: (machine) => findProgram(machine, 'claude') !== undefined,
  isConnected: (machine) => userSettings(machine).handlers('PreToolUse').length > 0,
  connect,
  disconnect,
};
