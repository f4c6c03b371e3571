import { spawnSync } from 'node:child_process';
import { messageOf } from '../errors.js';
import type { Machine } from './connection.js';
import type { Handler, HookSettings } from './hook-settings.js';
import type { Host, Problem } from './host.js';
import type { ProbeCall } from './probe.js';
import { error, reconnect, warning } from './problem.js';
import { valueAt } from './setting-path.js';

const PROBE_TIMEOUT_MS = 15_000;

interface HookWiring {
  /** Our handler for an event, from the administrator's settings or else the user's. */
  handlerOf: (machine: Machine, event: string) => Handler | undefined;
  events: string[];
  /** The event that judges a call, and the one that checks its result. */
  probed: [before: string, after: string];
  shellTool: string;
}

/** `isConnected` and `probe` for a host that is wired by hooks in its settings. */
export function wiredByHooks({
  handlerOf,
  events,
  probed: [before, after],
  shellTool,
}: HookWiring): Pick<Host, 'isConnected' | 'probe'> {
  const event = { hook_event_name: before, tool_name: shellTool };
  return {
    isConnected: (machine) => events.some((name) => handlerOf(machine, name)),
    // Gives the first answer that is not the gateway's, or else the gateway's.
    async probe(machine, call) {
      const refusal = await probeHandler(machine, handlerOf(machine, before), event, call);
      const resultHandler = handlerOf(machine, after);
      if (!refusal?.includes(call.expected) || !resultHandler) return refusal;
      return probeHandler(machine, resultHandler, event, call);
    },
  };
}

/** Calls a handler as its host would, and gives the refusal in its answer, if there is one. */
async function probeHandler(
  machine: Machine,
  handler: Handler | undefined,
  event: { hook_event_name: string; tool_name: string },
  { taskId, command }: ProbeCall,
): Promise<string | undefined> {
  if (!handler) return undefined;
  const payload = JSON.stringify({ session_id: taskId, cwd: machine.cwd, ...event, tool_input: { command } });
  try {
    const reply: unknown = JSON.parse(
      await (handler.type === 'http' ? post(handler, payload) : run(machine, handler, payload)),
    );
    const reason =
      valueAt(reply, ['hookSpecificOutput', 'permissionDecisionReason']) ??
      valueAt(reply, ['hookSpecificOutput', 'updatedToolOutput', 'stdout']) ??
      valueAt(reply, ['reason']);
    return typeof reason === 'string' ? reason : undefined;
  } catch (error) {
    return error instanceof SyntaxError ? undefined : messageOf((error as Error).cause ?? error);
  }
}

async function post({ url, headers }: Handler, body: string): Promise<string> {
  const response = await fetch(url as string, {
    method: 'POST',
    headers: headers as Record<string, string>,
    body,
    signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.text();
}

function run({ env, cwd }: Machine, { command }: Handler, input: string): string {
  const options = { env, cwd, input, encoding: 'utf8', timeout: PROBE_TIMEOUT_MS } as const;
  const { status, stdout, stderr, error } = spawnSync('/bin/sh', ['-c', command as string], options);
  if (status !== 0) throw new Error(stderr?.trim() || (error?.message ?? `exit ${status}`));
  return stdout;
}

/** The events that our handler is missing from, or sees only in part. */
export function coverageProblems(settings: HookSettings, events: string[], host: string): Problem[] {
  return events.flatMap((event): Problem[] => {
    const matchers = settings.matchers(event);
    if (matchers.length === 0)
      return [error(`${settings.path} has lost our ${event} hook.`, reconnect(host))];
    if (matchers.some((matcher) => !matcher || matcher === '*' || matcher === '.*')) return [];
    return [error(`A "matcher" limits our ${event} hook to some tools.`, `Remove it from ${settings.path}.`)];
  });
}

/** Reads the settings of a project or an administrator. One that cannot be read switches nothing off. */
export function readable<Settings>(paths: string[], read: (path: string) => Settings): Settings[] {
  return [...new Set(paths)].flatMap((path) => {
    try {
      return [read(path)];
    } catch {
      return [];
    }
  });
}

export function unmanagedWarning(host: string, ways: string): Problem {
  return warning(
    `These are user-level hooks, which ${ways} can switch off.`,
    `To prevent that, have an administrator deploy: hookgate connect ${host} --managed`,
  );
}
