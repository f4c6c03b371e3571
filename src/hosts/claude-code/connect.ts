import { join, resolve } from 'node:path';
import { withheldNote } from '../added-settings.js';
import {
  connectionHeaders,
  HOST_DEADLINE_SECONDS,
  RESULT_UNCHECKED,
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
  shellQuote,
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
const RECOVERY_HINT = '#if-this-fails-the-user-must-run-hookgate-serve';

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

/** Why the native HTTP hook, which is the faster one, cannot be used. */
function reasonForCurl(connection: Connection, settings: HookSettings): string | undefined {
  const version = programVersion(connection, 'claude');
  if (!version) return '`claude` is not on PATH, so its version is unknown';
  if (isOlder(version, FIRST_VERSION_WITH_ON_FAILURE))
    return `before ${FIRST_VERSION_WITH_ON_FAILURE}, Claude Code runs the tool when an HTTP hook fails, and this is ${version}`;
  if (settings.isLink)
    return 'the settings file is a link, perhaps into a repository, where a token must not go';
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
  const url = connection.url + hostPath(HOST) + RECOVERY_HINT;
  const usual = http ? { type: 'http', url, headers: connectionHeaders(connection), ...closed } : curl();
  // No failure of this hook hides a result. Only a reply does, and only a command can give one by itself.
  const withhold = {
    hookSpecificOutput: {
      hookEventName: 'PostToolUse',
      updatedToolOutput: noticeForAnyTool(RESULT_UNCHECKED),
    },
  };
  const afterSuccess = curlObstacle(connection)
    ? usual
    : curl(`echo ${shellQuote(JSON.stringify(withhold))}`);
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
  for (const [event, handler] of Object.entries(handlers(connection, { http: !curlReason })))
    settings.setHandler(event, handler);
  return {
    edits: [
      headerFile(connection, HOST),
      { path: settings.path, content: settings.content, secret: !curlReason },
    ],
    notes: [
      ...(curlReason ? [`The hook uses curl, because ${curlReason}.`] : []),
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
