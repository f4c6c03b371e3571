import { join, resolve } from 'node:path';
import { AddedSettings, withheldNote } from '../added-settings.js';
import { HOST_DEADLINE_SECONDS, resultUnchecked, type Connection, type Machine } from '../connection.js';
import { curlCommand, headerFile, headerFilePath, hostPath, refuseWith, requireCurl } from '../curl-hook.js';
import { HookSettings, type Handler } from '../hook-settings.js';
import type { Plan } from '../host.js';
import { readable } from '../installed-hook.js';
import { deploymentNotes, managedNote, systemPath } from '../managed.js';

export const HOST = 'gemini-cli';
export const EVENTS = ['BeforeTool', 'AfterTool'];
export const HOOK_NAME = 'hookgate';

const REDACTION = ['security', 'environmentVariableRedaction'];

export const readSettings = (path: string) => new HookSettings(path, hostPath(HOST));
export const userDirectory = ({ env, home }: Machine) =>
  join(resolve(env.GEMINI_CLI_HOME || home), '.gemini');
export const userSettings = (machine: Machine) => readSettings(join(userDirectory(machine), 'settings.json'));

export function managedPath(machine: Machine): string {
  return systemPath(machine, {
    linux: '/etc/gemini-cli/settings.json',
    darwin: '/Library/Application Support/GeminiCli/settings.json',
  });
}

/** The administrator's file, if it holds our hooks. */
export function managedSettings(machine: Machine): HookSettings | undefined {
  return readable([managedPath(machine)], readSettings).find(
    (settings) => settings.handlers('BeforeTool').length > 0,
  );
}

function handlers(connection: Connection, options: { managed?: boolean } = {}): Record<string, Handler> {
  const handler = (otherwise?: string) => ({
    name: HOOK_NAME,
    type: 'command',
    command: curlCommand(connection, HOST, { ...options, otherwise }),
    timeout: HOST_DEADLINE_SECONDS * 1000,
  });
  return { BeforeTool: handler(), AfterTool: handler(refuseWith(resultUnchecked(connection))) };
}

function scrubNotes({ withheldVariables }: Connection): string[] {
  if (withheldVariables.length === 0) return [];
  return [
    ...withheldNote(withheldVariables, HOST),
    `Gemini CLI withholds a list only together with every variable that looks like a secret. To keep one, add it to ${REDACTION.join('.')}.allowed.`,
  ];
}

/** Makes the user's settings hold these handlers and withhold these variables, and none of ours besides. */
function userEdits(machine: Machine, wanted: Record<string, Handler>, variables: string[]): Plan['edits'] {
  const settings = userSettings(machine);
  const before = settings.content;
  for (const event of EVENTS) settings.setHandler(event, wanted[event], { matcher: '*' });
  const added = new AddedSettings(machine, HOST, settings);
  added.include([...REDACTION, 'blocked'], variables);
  if (variables.length > 0) added.replace([...REDACTION, 'enabled'], true);
  const note = added.apply();
  return settings.content === before ? [note] : [{ path: settings.path, content: settings.content }, note];
}

export function connect(connection: Connection): Plan {
  requireCurl(connection, HOST);
  const headers = headerFile(connection, HOST);
  const deployed = managedSettings(connection);
  if (deployed)
    return { edits: [headers, ...userEdits(connection, {}, [])], notes: [managedNote(deployed.path)] };
  return {
    edits: [headers, ...userEdits(connection, handlers(connection), connection.withheldVariables)],
    notes: scrubNotes(connection),
  };
}

export function disconnect(machine: Machine): Plan {
  const edits = userEdits(machine, {}, []);
  const deployed = managedSettings(machine);
  if (deployed) return { edits, notes: [managedNote(deployed.path)] };
  return { edits: [...edits, { path: headerFilePath(machine, HOST), content: undefined }], notes: [] };
}

export function managed(connection: Connection): Plan {
  const { withheldVariables: blocked } = connection;
  const hooks = Object.entries(handlers(connection, { managed: true })).map(
    ([event, handler]) => [event, [{ matcher: '*', hooks: [handler] }]] as const,
  );
  const settings = {
    hooksConfig: { enabled: true },
    hooks: Object.fromEntries(hooks),
    ...(blocked.length > 0 && { security: { environmentVariableRedaction: { enabled: true, blocked } } }),
  };
  return {
    edits: [{ path: managedPath(connection), content: `${JSON.stringify(settings, undefined, 2)}\n` }],
    notes: [
      ...deploymentNotes(HOST),
      ...scrubNotes(connection),
      'Gemini CLI still lets a user or a trusted repository name even a managed hook in hooksConfig.disabled. `hookgate doctor` reports that.',
    ],
  };
}
