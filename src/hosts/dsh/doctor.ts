import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../errors.js';
import type { Connection, Machine } from '../connection.js';
import type { Problem } from '../host.js';
import { inHostPlugin } from '../in-host-plugin.js';
import type { ProbeCall } from '../probe.js';
import { reconnect, warning } from '../problem.js';
import { PatchFile, ROW_ID } from './patch-file.js';
import { defaultDshHome, dshHome, patchPath, pluginPath, profilesPath } from './places.js';

interface Loaded {
  enforce?: (ctx: object) => { close(): void };
  failure?: string;
}

type Listener = (exec: object, next: () => Promise<object>) => Promise<{ kind: string; reason?: string }>;

/** Runs the gate of the file that our row names. Booting dsh itself would start the user's MCP servers and call a model. */
export async function probe(machine: Machine, { taskId, command }: ProbeCall): Promise<string | undefined> {
  const row = new PatchFile(patchPath(machine)).row();
  const plugin = pathToFileURL(pluginPath(machine)).href;
  if (row?.name !== plugin || row.disabled) return undefined;
  const { enforce, failure } = (await import(plugin).catch((error: unknown) => ({
    failure: messageOf(error),
  }))) as Loaded;
  if (!enforce) return `The plugin cannot be loaded: ${failure ?? 'it is not the file that connect wrote'}`;

  const listeners = new Map<string, Listener>();
  const ignore = () => undefined;
  const client = enforce({
    on: (event: string, listener: Listener) => listeners.set(event, listener),
    get: ignore,
    effect: ignore,
    tools: { guard: ignore },
  });
  const agent = { session: { header: { id: taskId, cwd: machine.cwd } } };
  const exec = {
    name: 'bash',
    arguments: { command },
    callId: 'probe',
    agent,
    signal: new AbortController().signal,
  };
  try {
    return (await listeners.get('tools/pre-execute')?.(exec, () => Promise.resolve({ kind: 'allow' })))
      ?.reason;
  } finally {
    client.close();
  }
}

function wiringProblems(connection: Connection): Problem[] {
  const [patch, plugin] = [patchPath(connection), pluginPath(connection)];
  const row = new PatchFile(patch).row();
  const problems: Problem[] = [];
  const add = (level: Problem['level'], problem: string) =>
    problems.push({ level, problem, fix: reconnect('dsh') });
  if (row?.disabled) add('error', `${patch} disables the row "${ROW_ID}", so no call is judged.`);
  if (row?.name !== pathToFileURL(plugin).href)
    add('error', `The row "${ROW_ID}" in ${patch} does not name ${plugin}.`);
  else if (!existsSync(plugin)) add('error', `${plugin} is missing, so dsh does not start.`);
  else if (readFileSync(plugin, 'utf8') !== inHostPlugin(connection, 'dsh'))
    add('warning', `${plugin} was edited, or written for another gateway or version of Hookgate.`);
  return problems;
}

function secondRegistries(machine: Machine): Problem[] {
  const profiles = profilesPath(machine);
  return (existsSync(profiles) ? readdirSync(profiles) : [])
    .map((profile) => join(profiles, profile, 'node_modules', '@deepseek-ai', 'dsh-tools'))
    .filter((copy) => existsSync(copy))
    .map((copy) =>
      warning(
        `${copy} is a second copy of dsh's tool registry, which crashes that profile at its first tool call.`,
        'Remove the plugin that lists @deepseek-ai/dsh-tools as a dependency. It has to be a peer dependency.',
      ),
    );
}

function movedHome(machine: Machine): Problem[] {
  if (dshHome(machine) === defaultDshHome(machine.home)) return [];
  return [
    warning(
      `DSH_HOME is ${dshHome(machine)}. The default policy guards only ~/.dsh, and dsh obeys an edited patch file at once.`,
      'List that directory under paths.protected in policy.yaml, and start dsh with the same DSH_HOME every time.',
    ),
  ];
}

export function problems(connection: Connection): Problem[] {
  return [...wiringProblems(connection), ...secondRegistries(connection), ...movedHome(connection)];
}
