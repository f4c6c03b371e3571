import { dirname, join, relative } from 'node:path';
import type { Connection, Machine } from '../connection.js';
import type { HookSettings } from '../hook-settings.js';
import type { Problem } from '../host.js';
import { coverageProblems, readable, unmanagedWarning } from '../installed-hook.js';
import { error, warning } from '../problem.js';
import {
  EVENTS,
  HOOK_NAME,
  HOST,
  managedPath,
  managedSettings,
  readSettings,
  userDirectory,
  userSettings,
} from './connect.js';

export function problems(connection: Connection): Problem[] {
  const deployed = managedSettings(connection);
  const user = userSettings(connection);
  const system = managedPath(connection);
  // Strongest first.
  const layers = readable(
    [
      system,
      join(connection.cwd, '.gemini/settings.json'),
      user.path,
      join(dirname(system), 'system-defaults.json'),
    ],
    readSettings,
  );
  const found = coverageProblems(deployed ?? user, EVENTS, HOST);

  const deciding = layers.find((layer) => layer.get(['hooksConfig', 'enabled']) !== undefined);
  if (deciding?.get(['hooksConfig', 'enabled']) === false)
    found.push(error(`hooksConfig.enabled in ${deciding.path} switches all hooks off.`, 'Remove it.'));
  for (const layer of layers)
    if ([layer.get(['hooksConfig', 'disabled'])].flat().includes(HOOK_NAME))
      found.push(
        error(
          `hooksConfig.disabled in ${layer.path} switches our hooks off.`,
          `Remove "${HOOK_NAME}" from it.`,
        ),
      );
  if (deployed && connection.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH)
    found.push(error(`GEMINI_CLI_SYSTEM_SETTINGS_PATH is set, so ${system} is not read.`, 'Unset it.'));

  if (!isTrusted(connection, layers))
    found.push(
      warning(
        `Gemini CLI does not trust ${connection.cwd}. An interactive session in an untrusted folder runs no hook.`,
        'Trust the folders that you work in when it asks, or with /permissions.',
      ),
    );
  return deployed
    ? found
    : [...found, unmanagedWarning(HOST, "a trusted repository's hooksConfig, or an untrusted folder,")];
}

/** The longest rule that covers the folder decides. */
function isTrusted(machine: Machine, layers: HookSettings[]): boolean {
  const { env, cwd } = machine;
  if (env.GEMINI_RESTRICTED_MODE === 'true' || env.GEMINI_CLI_TRUST_WORKSPACE === 'false') return false;
  if (env.GEMINI_CLI_TRUST_WORKSPACE === 'true') return true;
  if (layers.some((layer) => layer.get(['security', 'folderTrust', 'enabled']) === false)) return true;
  const [rules] = readable([join(userDirectory(machine), 'trustedFolders.json')], readSettings);
  const [longest] = Object.entries(rules?.values ?? {})
    .filter(
      ([path, level]) => !relative(level === 'TRUST_PARENT' ? dirname(path) : path, cwd).startsWith('..'),
    )
    .toSorted(([a], [b]) => b.length - a.length);
  return longest !== undefined && longest[1] !== 'DO_NOT_TRUST';
}
