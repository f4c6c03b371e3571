import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { connectionHeaders, HOST_DEADLINE_SECONDS, type Connection, type Machine } from '../connection.js';
import { curlCommand, headerFile, headerFilePath, hostPath } from '../curl-hook.js';
import { HookSettings } from '../hook-settings.js';
import type { Plan } from '../host.js';

const HOST = 'claude-code';
const EVENTS = ['PreToolUse', 'PermissionRequest', 'PostToolUse', 'PostToolUseFailure'];

/** Older versions ignore `onFailure`, and run the tool when an HTTP hook fails. */
const FIRST_VERSION_WITH_ON_FAILURE = '2.1.295';

/** When an HTTP hook fails, its URL is all that the model is shown. A fragment is never sent. */
const RECOVERY_HINT = '#if-this-fails-the-user-must-run-hookgate-serve';

export function userSettings({ env, home }: Machine): HookSettings {
  const directory = env.CLAUDE_CONFIG_DIR ? resolve(env.CLAUDE_CONFIG_DIR) : join(home, '.claude');
  return new HookSettings(join(directory, 'settings.json'), hostPath(HOST));
}

function installedVersion({ env }: Machine): string | undefined {
  const { stdout } = spawnSync('claude', ['--version'], { env, encoding: 'utf8', timeout: 10_000 });
  return /\d+\.\d+\.\d+/.exec(stdout ?? '')?.[0];
}

/** Why the native HTTP hook, which is the faster one, cannot be used. */
function reasonForCurl(connection: Connection, settings: HookSettings): string | undefined {
  const version = installedVersion(connection);
  if (!version) return '`claude` is not on PATH, so its version is unknown';
  if (version.localeCompare(FIRST_VERSION_WITH_ON_FAILURE, 'en', { numeric: true }) < 0) {
    return `before ${FIRST_VERSION_WITH_ON_FAILURE}, Claude Code runs the tool when an HTTP hook fails, and this is ${version}`;
  }
  if (settings.isLink) {
    return 'the settings file is a link, perhaps into a repository, where a token must not go';
  }
  return settings.values.allowedHttpHookUrls
    ? 'the settings limit HTTP hooks with allowedHttpHookUrls'
    : undefined;
}

export function connect(connection: Connection): Plan {
  const settings = userSettings(connection);
  const curlReason = reasonForCurl(connection, settings);
  const transport = curlReason
    ? { type: 'command', command: curlCommand(connection, HOST) }
    : {
        type: 'http',
        url: connection.url + hostPath(HOST) + RECOVERY_HINT,
        headers: connectionHeaders(connection),
      };
  for (const event of EVENTS)
    settings.setHandler(event, { ...transport, timeout: HOST_DEADLINE_SECONDS, onFailure: 'block' });

  const headers = headerFile(connection, HOST);
  return {
    edits: [
      curlReason ? headers : { ...headers, content: undefined },
      { path: settings.path, content: settings.content, secret: !curlReason },
    ],
    notes: [
      ...(curlReason ? [`The hook uses curl, because ${curlReason}.`] : []),
      ...(settings.values.disableAllHooks === true
        ? [`Nothing is enforced until you remove "disableAllHooks" from ${settings.path}.`]
        : []),
      'A repository can switch off these hooks with "disableAllHooks" in its own settings. Managed settings prevent that.',
    ],
  };
}

export function disconnect(machine: Machine): Plan {
  const settings = userSettings(machine);
  const connected = EVENTS.some((event) => settings.handlers(event).length > 0);
  for (const event of EVENTS) settings.setHandler(event, undefined);
  const headers = { path: headerFilePath(machine, HOST), content: undefined };
  return {
    edits: connected ? [{ path: settings.path, content: settings.content }, headers] : [headers],
    notes: [],
  };
}
