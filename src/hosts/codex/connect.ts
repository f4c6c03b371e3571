import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { AddedSettings, withheldNote } from '../added-settings.js';
import { HOST_DEADLINE_SECONDS, resultUnchecked, type Connection, type Machine } from '../connection.js';
import { curlCommand, headerFile, headerFilePath, hostPath, refuseWith, requireCurl } from '../curl-hook.js';
import { HookSettings, type Handler } from '../hook-settings.js';
import type { Plan } from '../host.js';
import { readable } from '../installed-hook.js';
import { deploymentNotes, managedNote, systemPath } from '../managed.js';
import { TomlSettings } from '../toml-settings.js';
import { setTrustedHandler } from './trust.js';

export const HOST = 'codex';
export const EVENTS = ['SessionStart', 'PreToolUse', 'PermissionRequest', 'PostToolUse'];

const ENVIRONMENT = 'shell_environment_policy';

/** Spelt as Codex spells it, because trust records hold this path. */
export function codexHome({ env, home }: Machine): string {
  if (!env.CODEX_HOME) return join(home, '.codex');
  return existsSync(env.CODEX_HOME) ? realpathSync(env.CODEX_HOME) : resolve(env.CODEX_HOME);
}

export const readConfig = (path: string) => new TomlSettings(path);
export const userHooks = (machine: Machine) =>
  new HookSettings(join(codexHome(machine), 'hooks.json'), hostPath(HOST));
export const userConfig = (machine: Machine) => readConfig(join(codexHome(machine), 'config.toml'));
export const managedPath = (machine: Machine) =>
  systemPath(machine, { linux: '/etc/codex/requirements.toml' });

/** Our handler in the administrator's file, if it is there. */
export function managedHandler(machine: Machine, event = 'PreToolUse'): Handler | undefined {
  const [requirements] = readable([managedPath(machine)], readConfig);
  const groups = [requirements?.get(['hooks', event]) ?? []].flat() as { hooks?: Handler[] }[];
  return groups
    .flatMap(({ hooks }) => hooks ?? [])
    .find(({ command }) => String(command).includes(hostPath(HOST)));
}

function handlers(connection: Connection, options: { managed?: boolean } = {}): Record<string, Handler> {
  const handler = (otherwise?: string) => ({
    type: 'command',
    command: curlCommand(connection, HOST, { ...options, otherwise }),
    timeout: HOST_DEADLINE_SECONDS,
  });
  const closed = (otherwise?: string) => ({ ...handler(otherwise), onFailure: 'block' });
  return {
    // It tells the gateway where the session began, before the model can choose a directory.
    SessionStart: handler('true'),
    PreToolUse: closed(),
    PermissionRequest: closed(),
    PostToolUse: closed(refuseWith(resultUnchecked(connection))),
  };
}

/** Makes the user's settings hold these handlers and withhold these variables, and none of ours besides. */
function userEdits(machine: Machine, wanted: Record<string, Handler>, variables: string[]): Plan['edits'] {
  const [hooks, config] = [userHooks(machine), userConfig(machine)];
  const before = [config.content, hooks.content];
  for (const event of EVENTS) setTrustedHandler(hooks, config, event, wanted[event]);

  const added = new AddedSettings(machine, HOST, config);
  // Codex refuses a config that has both ways of saying this.
  if (config.get([ENVIRONMENT, 'filters']))
    for (const name of variables) added.replace([ENVIRONMENT, 'filters', name], 'exclude');
  else added.include([ENVIRONMENT, 'exclude'], variables);
  const note = added.apply();

  const changed = [config, hooks].filter(({ content }, index) => content !== before[index]);
  return [...changed.map(({ path, content }) => ({ path, content })), note];
}

export function connect(connection: Connection): Plan {
  requireCurl(connection, HOST);
  const isManaged = managedHandler(connection) !== undefined;
  const { withheldVariables } = connection;
  return {
    edits: [
      headerFile(connection, HOST),
      ...userEdits(connection, isManaged ? {} : handlers(connection), withheldVariables),
    ],
    notes: [
      isManaged
        ? managedNote(managedPath(connection))
        : 'The hooks are marked as trusted in config.toml, since Codex would skip them otherwise.',
      ...withheldNote(withheldVariables, HOST),
    ],
  };
}

export function disconnect(machine: Machine): Plan {
  const edits = userEdits(machine, {}, []);
  if (managedHandler(machine)) return { edits, notes: [managedNote(managedPath(machine))] };
  return { edits: [...edits, { path: headerFilePath(machine, HOST), content: undefined }], notes: [] };
}

export function managed(connection: Connection): Plan {
  const sections = Object.entries(handlers(connection, { managed: true })).map(([event, handler]) => {
    const fields = Object.entries(handler).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    return `[[hooks.${event}]]\n[[hooks.${event}.hooks]]\n${fields.join('')}`;
  });
  return {
    edits: [
      { path: managedPath(connection), content: ['[features]\nhooks = true\n', ...sections].join('\n') },
    ],
    notes: deploymentNotes(HOST),
  };
}
