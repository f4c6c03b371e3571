import { existsSync, readFileSync } from 'node:fs';
import { delimiter, isAbsolute } from 'node:path';
import { HookgateError, messageOf } from '../errors.js';
import type { Machine } from '../hosts/connection.js';
import { applyEdit, type FileEdit } from '../hosts/file-edits.js';
import type { Problem } from '../hosts/host.js';
import { packageFile } from '../package.js';
import { launchd } from './launchd.js';
import type { ServiceManager } from './manager.js';
import { lastServeOptions, serveArguments } from './serve-options.js';
import { systemd } from './systemd.js';

const MANAGERS: Partial<Record<NodeJS.Platform, ServiceManager>> = { linux: systemd, darwin: launchd };

export function serviceManager(): ServiceManager {
  const manager = MANAGERS[process.platform];
  if (manager) return manager;
  throw new HookgateError(
    'unavailable',
    'A service needs systemd or launchd. Here, have your own scheduler run: hookgate serve',
  );
}

export function isServiceInstalled(machine: Machine): boolean {
  return process.platform in MANAGERS && existsSync(serviceManager().file(machine));
}

export function serviceFile(machine: Machine, manager: ServiceManager): FileEdit {
  const { state, env } = machine;
  const command = [
    process.execPath,
    packageFile('dist', 'cli.js'),
    'serve',
    '--state-dir',
    state.path,
    '--fresh',
    ...serveArguments(lastServeOptions(state)),
  ];
  // `npx` and `npm run` put the project's own programs on PATH, and a repository must not supply its guard's.
  const path = (env.PATH ?? '')
    .split(delimiter)
    .filter((entry) => isAbsolute(entry) && !entry.includes('node_modules'))
    .join(delimiter);
  return { path: manager.file(machine), content: manager.render({ command, path }, machine) };
}

/** If the manager refuses it, the file is left as it was. */
export function installService(machine: Machine, manager: ServiceManager): void {
  const file = serviceFile(machine, manager);
  const previous = existsSync(file.path) ? readFileSync(file.path, 'utf8') : undefined;
  machine.state.prepare();
  applyEdit(file);
  try {
    manager.start(machine);
  } catch (cause) {
    applyEdit({ ...file, content: previous });
    throw new HookgateError(
      'unavailable',
      `${messageOf(cause)}\nThe service was not installed. Without one, keep this running: hookgate serve`,
      { cause },
    );
  }
}

/** The file goes even if the manager cannot be reached, so that the service does not come back at the next login. */
export function removeService(machine: Machine, manager: ServiceManager): void {
  try {
    manager.stop(machine);
  } finally {
    applyEdit({ path: manager.file(machine), content: undefined });
  }
}

export function serviceProblems(machine: Machine): Problem[] {
  if (!(process.platform in MANAGERS) || machine.state.sharedDirectory) return [];
  const warning = (problem: string): Problem[] => [
    { level: 'warning', problem, fix: 'Run: hookgate service install' },
  ];
  if (!isServiceInstalled(machine))
    return warning('No service restarts the gateway, and calls are refused while it is stopped.');
  const { path, content = '' } = serviceFile(machine, serviceManager());
  const withoutPath = (text: string) => text.replace(/^.*\bPATH\b.*$/m, '');
  return withoutPath(readFileSync(path, 'utf8')) === withoutPath(content)
    ? []
    : warning(`${path} starts another copy of Node or Hookgate, or with other options, than is in use now.`);
}
