import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { readTextFile } from '../../config/text-file.js';
import { messageOf } from '../../errors.js';
import type { Connection, Machine } from '../connection.js';
import type { Problem } from '../host.js';
import { importInstalled } from '../in-host-plugin.js';
import type { ProbeCall } from '../probe.js';
import { error, warning } from '../problem.js';
import { findProgram, isOlder, programVersion } from '../programs.js';
import { foldersAbove } from '../skill-frontmatter.js';
import { configDirectory, HOST, pluginInForce, pluginPath } from './places.js';
import type plugin from './plugin-entry.js';
import { LOAD_MARK, TRIAL_PREFIX } from './plugin/load-mark.js';

/** Without a network, 1.x first spends about 70 s trying to install its plugin types. */
const TRIAL_TIMEOUT_MS = 90_000;
/** On 2.x only a session waits for plugins to load. This one then fails, before any request is made. */
const SESSION_WITHOUT_MODEL = [
  'run',
  '--standalone',
  '--title',
  'trial',
  '--model',
  'hookgate/none',
  'trial',
];
const SETTINGS_FILES = ['opencode.json', 'opencode.jsonc'];

export async function probe(machine: Machine, { taskId, command }: ProbeCall): Promise<string | undefined> {
  const installed = await importInstalled<typeof plugin>(pluginInForce(machine) ?? pluginPath(machine));
  const hooks = await installed.server({ directory: machine.cwd, worktree: '/' });
  const input = { tool: 'bash', sessionID: taskId, callID: 'probe' };
  return hooks['tool.execute.before'](input, { args: { command } }).then(() => undefined, messageOf);
}

export function problems(connection: Connection): Problem[] {
  const version = programVersion(connection, 'opencode');
  const isFirstMajor = version !== undefined && isOlder(version, '2');
  const switches = [
    ...(isFirstMajor || !version ? pureMode(connection) : []),
    ...(isFirstMajor ? [] : removals(connection)),
  ];
  return switches.length > 0 ? switches : loadFailure(connection, isFirstMajor);
}

function pureMode({ env }: Machine): Problem[] {
  if (!/^(1|true)$/i.test(env.OPENCODE_PURE ?? '')) return [];
  const problem = 'OPENCODE_PURE is set, so OpenCode 1.x loads no plugin, not even a managed one.';
  return [error(problem, 'Unset OPENCODE_PURE, and do not pass --pure.')];
}

/** On 2.x, an entry that starts with `-` removes the plugins that it matches. */
function removals(machine: Machine): Problem[] {
  const { cwd, env } = machine;
  const files = [configDirectory(machine), env.OPENCODE_CONFIG_DIR ?? [], foldersAbove(cwd, '.', '.opencode')]
    .flat()
    .flatMap((folder) => SETTINGS_FILES.map((name) => join(folder, name)))
    .concat(env.OPENCODE_CONFIG ?? [])
    .filter((path) => existsSync(path));
  const sources = new Map(files.map((path) => [path, readTextFile(path)]));
  sources.set('OPENCODE_CONFIG_CONTENT', env.OPENCODE_CONFIG_CONTENT ?? '');

  return [...sources].flatMap(([place, text]) => {
    const settings = parse(text) as { plugins?: unknown; plugin?: unknown } | null | undefined;
    const entry = [settings?.plugins, settings?.plugin].flat().find(removesOurs);
    if (!entry) return [];
    const problem = `"${entry}" in ${place} removes the plugin, so OpenCode 2.x runs unguarded there.`;
    return error(problem, `Take "${entry}" out of the list of plugins.`);
  });
}

function removesOurs(entry: unknown): entry is string {
  return entry === '-hookgate' || entry === '-*';
}

/** Starts the real host, in an empty directory so that no project's own plugins run. */
function loadFailure(machine: Machine, isFirstMajor: boolean): Problem[] {
  const program = findProgram(machine, 'opencode');
  if (!program) {
    const problem = '`opencode` is not on PATH, so it is not known whether it loads the plugin.';
    return [warning(problem, 'Put it on PATH and run hookgate doctor again.')];
  }
  const cwd = mkdtempSync(machine.state.file(TRIAL_PREFIX));
  try {
    const args = isFirstMajor ? ['debug', 'config'] : SESSION_WITHOUT_MODEL;
    // A database of its own keeps the trial out of the user's history.
    const env = { ...machine.env, PWD: cwd, OPENCODE_DB: join(cwd, 'trial.db') };
    spawnSync(program, args, { cwd, env, stdio: 'ignore', timeout: TRIAL_TIMEOUT_MS });
    if (existsSync(join(cwd, LOAD_MARK))) return [];
    return [
      error(
        `OpenCode was started and did not load ${pluginInForce(machine)}, so its tools run unguarded.`,
        `Run: hookgate connect ${HOST}. If that does not help, look for the cause with: opencode ${args.join(' ')} --print-logs`,
      ),
    ];
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
