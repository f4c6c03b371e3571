import { createHmac } from 'node:crypto';
import type { ActionFacts } from '../../src/facts/schema.js';
import { findingsWith } from '../../src/hooks/finding.js';
import type { Action, Settlement } from '../../src/index.js';
import type { Redactor } from '../../src/secrets/index.js';
import type { HeldCall } from './schema.js';

const SHOWN_CHARACTERS = 100_000;
const SHOWN_ITEMS = 200;

/** A model words these anew on each attempt, and they do not change what a call does. */
const INCIDENTAL = /^(?:description|justification|timeout(?:_?ms)?|yield_time_ms|max_output_tokens)$/i;

/** The arguments that say what the call does, or the input of a hook that is not about a tool call. */
function essenceOf({ input, context: { args, action } }: Readonly<Settlement>): unknown {
  if (args === undefined) return { ...input, callId: undefined };
  // To a tool that we do not know, a `description` may be the very thing that it publishes.
  const isKnown = action && action.tool !== 'mcp' && action.tool !== 'other';
  if (!isKnown || typeof args !== 'object' || args === null || Array.isArray(args)) return args;
  return Object.fromEntries(Object.entries(args).filter(([name]) => !INCIDENTAL.test(name)));
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

const toolOf = ({ hook, input }: Readonly<Settlement>) => ('tool' in input ? input.tool : hook);

/**
 * What a grant is for. It is keyed, because the raw arguments may hold a secret that could be guessed from a plain
 * hash. It covers the rules that ask, so a grant does not answer a question that the approver never saw.
 */
export function digestOf(pending: Readonly<Settlement>, key: string): string {
  const { host, user, taskId, home, cwd, workspace, action, findings } = pending.context;
  const rules = [...new Set(findingsWith('ask', findings).map(({ rule }) => rule))].sort();
  const caller = [host, user, taskId, home, cwd, workspace];
  const call = [pending.hook, toolOf(pending), action, essenceOf(pending), rules];
  return createHmac('sha256', key)
    .update(JSON.stringify([caller, call], withSortedKeys))
    .digest('hex');
}

function subjectOf(action: Action): string {
  if ('command' in action) return action.command;
  if ('paths' in action) return action.paths.join('\n');
  if ('urls' in action) return action.urls.join('\n');
  if ('patch' in action) return action.patch;
  if ('code' in action) return action.code;
  return 'server' in action ? `${action.server}: ${action.name}` : action.name;
}

export function describeCall(pending: Readonly<Settlement>, redactor: Redactor): HeldCall {
  const { host, user, taskId, callKey, cwd, action, findings, policy } = pending.context;
  const { files = [], network = [], unknown = [] } = (policy?.input ?? {}) as Partial<ActionFacts>;
  const subject = action ? subjectOf(action) : toolOf(pending);
  const essence = essenceOf(pending);
  const saysMore = Object.values(essence ?? {}).some((value) => value !== subject);

  let shortened: true | undefined;
  function bounded<Value>(value: Value): Value {
    const json = JSON.stringify(redactor.value(value), (_key, inner: unknown) => {
      if (typeof inner !== 'string' && !Array.isArray(inner)) return inner;
      const limit = Array.isArray(inner) ? SHOWN_ITEMS : SHOWN_CHARACTERS;
      if (inner.length > limit) shortened = true;
      return inner.slice(0, limit);
    });
    return JSON.parse(json) as Value;
  }
  const shown = bounded({
    host,
    user,
    taskId: taskId || undefined,
    callKey,
    cwd: (action && 'cwd' in action && action.cwd) || cwd,
    tool: action?.tool ?? toolOf(pending),
    subject,
    args: saysMore ? JSON.stringify(redactor.value(essence), undefined, 2) : undefined,
    findings: findingsWith('ask', findings),
    files,
    network,
    unknown,
  });
  return { ...shown, shortened };
}
