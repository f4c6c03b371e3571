import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { shellQuote } from '../../support/shell-quote.js';
import { withheldNote } from '../added-settings.js';
import {
  connectionHeaders,
  HOST_DEADLINE_SECONDS,
  resultUnchecked,
  type Connection,
  type Machine,
} from '../connection.js';
import {
  curlCommand,
  curlObstacle,
  headerFile,
  headerFilePath,
  hostPath,
  requireCurl,
} from '../curl-hook.js';
import { HookSettings, type Handler } from '../hook-settings.js';
import type { Plan } from '../host.js';
import { deploymentNotes, managedNote, systemPath } from '../managed.js';
import { isOlder, programVersion } from '../programs.js';
import { noticeForAnyTool } from './tool-response.js';

export const HOST = 'claude-code';
export const TOOL_EVENTS = ['PreToolUse', 'PermissionRequest', 'PostToolUse', 'PostToolUseFailure'];

/** Older versions ignore `onFailure`, and run the tool when an HTTP hook fails. */
export const FIRST_VERSION_WITH_ON_FAILURE = '2.1.295';

/** When an HTTP hook fails, its URL is all that the model is shown. A fragment is never sent. */
const recoveryHint = ({ state, home }: Machine) =>
  `#if-this-fails-the-user-must-run:${encodeURI(state.startCommand(home)).replaceAll('%20', '+')}`;

export const readSettings = (path: string) => new HookSettings(path, hostPath(HOST));

export function userSettings({ env, home }: Machine): HookSettings {
  const directory = env.CLAUDE_CONFIG_DIR ? resolve(env.CLAUDE_CONFIG_DIR) : join(home, '.claude');
  return readSettings(join(directory, 'settings.json'));
}

export function managedDirectory(machine: Machine): string {
  return systemPath(machine, {
    linux: '/etc/claude-code',
    darwin: '/Library/Application Support/ClaudeCode',
    win32: 'C:\\Program Files\\ClaudeCode',
  });
}

const managedPath = (machine: Machine) =>
  join(managedDirectory(machine), 'managed-settings.d', 'hookgate.json');

/** The administrator's file, if it holds our hooks. */
export function managedSettings(machine: Machine): HookSettings | undefined {
  const settings = readSettings(managedPath(machine));
  return settings.handlers('PreToolUse').length > 0 ? settings : undefined;
}

/** People keep their settings in a repository: the folder itself, their whole home, or one that they link to. */
function mayBeShared({ path, isLink }: HookSettings): boolean {
  const folder = dirname(path);
  return (
    isLink ||
    lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink() ||
    [folder, dirname(folder)].some((place) => existsSync(join(place, '.git')))
  );
}

/** Why the native HTTP hook, which is the faster one, cannot be used. */
function reasonForCurl(connection: Connection, settings: HookSettings): string | undefined {
  const version = programVersion(connection, 'claude');
  if (!version) return '`claude` is not on PATH, so its version is unknown';
  if (isOlder(version, FIRST_VERSION_WITH_ON_FAILURE))
    return `before ${FIRST_VERSION_WITH_ON_FAILURE}, Claude Code runs the tool when an HTTP hook fails, and this is ${version}`;
  if (mayBeShared(settings))
    return 'the settings are in a repository, or behind a link that may lead to one, where a token must not go';
  return settings.values.allowedHttpHookUrls
    ? 'the settings limit HTTP hooks with allowedHttpHookUrls'
    : undefined;
}

function handlers(
  connection: Connection,
  { http = false, managed = false },
): Record<string, Handler | undefined> {
  const closed = { timeout: HOST_DEADLINE_SECONDS, onFailure: 'block' };
  const curl = (otherwise?: string) => ({
    type: 'command',
    command: curlCommand(connection, HOST, { otherwise, managed }),
    ...closed,
  });
  const url = connection.url + hostPath(HOST) + recoveryHint(connection);
  const usual = http ? { type: 'http', url, headers: connectionHeaders(connection), ...closed } : curl();
  // No failure of this hook hides a result. Only a reply does, and only a command can give one by itself.
  const withhold = {
    hookSpecificOutput: {
      hookEventName: 'PostToolUse',
      updatedToolOutput: noticeForAnyTool(resultUnchecked(connection)),
    },
  };
  const afterSuccess = curlObstacle(connection)
    ? usual
    : curl(`printf %s ${shellQuote(JSON.stringify(withhold))}`);
  // The list is in the command, so a session is scrubbed even if it starts while the gateway is down.
  const scrub = `echo 'unset ${connection.withheldVariables.join(' ')}' >> "$CLAUDE_ENV_FILE" # Hookgate ${hostPath(HOST)}`;
  return {
    PreToolUse: usual,
    PermissionRequest: usual,
    PostToolUse: afterSuccess,
    PostToolUseFailure: usual,
    SessionStart: connection.withheldVariables.length > 0 ? { type: 'command', command: scrub } : undefined,
  };
}

export function connect(connection: Connection): Plan {
  const deployed = managedSettings(connection);
  if (deployed)
    return {
      edits: [headerFile(connection, HOST), ...removal(connection)],
      notes: [managedNote(deployed.path)],
    };

  const settings = userSettings(connection);
  const curlReason = reasonForCurl(connection, settings);
  if (curlReason) requireCurl(connection, HOST);
  const obstacle = curlObstacle(connection);
  for (const [event, handler] of Object.entries(handlers(connection, { http: !curlReason })))
    settings.setHandler(event, handler);
  return {
    edits: [
      headerFile(connection, HOST),
      { path: settings.path, content: settings.content, secret: !curlReason },
    ],
    notes: [
      ...(curlReason ? [`Every hook uses curl, because ${curlReason}.`] : []),
      ...(obstacle ? [`A result is not withheld if the gateway stops during its call: ${obstacle}.`] : []),
      ...withheldNote(connection.withheldVariables, HOST),
    ],
  };
}

function removal(machine: Machine): Plan['edits'] {
  const settings = userSettings(machine);
  const events = [...TOOL_EVENTS, 'SessionStart'].filter((event) => settings.handlers(event).length > 0);
  for (const event of events) settings.setHandler(event, undefined);
  return events.length > 0 ? [{ path: settings.path, content: settings.content }] : [];
}

export function disconnect(machine: Machine): Plan {
  const deployed = managedSettings(machine);
  if (deployed) return { edits: removal(machine), notes: [managedNote(deployed.path)] };
  return {
    edits: [...removal(machine), { path: headerFilePath(machine, HOST), content: undefined }],
    notes: [],
  };
}

export function managed(connection: Connection): Plan {
  const hooks = Object.fromEntries(
    Object.entries(handlers(connection, { managed: true })).map(([event, handler]) => [
      event,
      handler && [{ hooks: [handler] }],
    ]),
  );
  return {
    edits: [{ path: managedPath(connection), content: `${JSON.stringify({ hooks }, undefined, 2)}\n` }],
    notes: deploymentNotes(HOST),
  };
}
