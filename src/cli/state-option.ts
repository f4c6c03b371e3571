import type { Command } from 'commander';
import { StateDirectory } from '../state/directory.js';

export function stateOf(command: Command): StateDirectory {
  return new StateDirectory(command.optsWithGlobals<{ stateDir?: string }>().stateDir);
}
