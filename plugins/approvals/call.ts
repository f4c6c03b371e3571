import { createHmac } from 'node:crypto';
import type { ActionFacts } from '../../src/facts/schema.js';
import { findingsWith } from '../../src/hooks/finding.js';
import type { Action, Settlement } from '../../src/index.js';
import type { Redactor } from '../../src/secrets/index.js';
import type { HeldCall } from './schema.js';

const SHOWN_CHARACTERS = 100_000;
const SHOWN_ITEMS = 200;

const TOO_LARGE = 'This call is too large to show whole. An approval also covers what you cannot see.';
const HIDDEN =
  'Part of this call is hidden. Each REDACTED_… stands for text that the agent wrote and that looked like a secret. ' +
  'It could as well be a command, code or a path, and an approval covers it.';
const HIDDEN_MAY_RUN =
  'The hidden text may be what this call runs or acts on, which is not known until it runs. ' +
  'Reject it unless you know that text.';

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

const factsOf = ({ context }: Readonly<Settlement>) => (context.policy?.input ?? {}) as Partial<ActionFacts>;

const toolOf = ({ hook, input }: Readonly<Settlement>) => ('tool' in input ? input.tool : hook);

/**
 * What a grant is for. It is keyed, because the raw arguments may hold a secret that could be guessed from a plain
 * hash. It covers the rules that ask and what the call would touch, so a grant does not answer a question that the
 * approver never saw: the same words do something else once a link is moved or another branch is checked out.
 */
export function digestOf(pending: Readonly<Settlement>, key: string): string {
  const { host, user, taskId, home, cwd, workspace, action, findings } = pending.context;
  const rules = [...new Set(findingsWith('ask', findings).map(({ rule }) => rule))].sort();
  const caller = [host, user, taskId, home, cwd, workspace];
  const { files = [], network = [], commands = [] } = factsOf(pending);
  const targets = [
    files.map(({ op, path }) => [op, path]),
    network.map((target) => target.host),
    commands.map(({ branch }) => branch),
  ];
  const call = [pending.hook, toolOf(pending), action, essenceOf(pending), rules, targets];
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
  const { host, user, taskId, callKey, cwd, action, findings } = pending.context;
  const { files = [], network = [], unknown = [] } = factsOf(pending);
  const subject = action ? subjectOf(action) : toolOf(pending);
  const essence = essenceOf(pending);
  const saysMore = Object.values(essence ?? {}).some((value) => value !== subject);

  const warnings = new Set<string>();
  function bounded<Value>(value: Value): Value {
    const json = JSON.stringify(redactor.value(value, essence), (_key, inner: unknown) => {
      if (typeof inner !== 'string' && !Array.isArray(inner)) return inner;
      const limit = Array.isArray(inner) ? SHOWN_ITEMS : SHOWN_CHARACTERS;
      if (inner.length > limit) warnings.add(TOO_LARGE);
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
  // No analysis can tell every way in which a value comes to be run, so each redaction is pointed out.
  if (redactor.findIssued([shown.subject, shown.args, shown.cwd])) {
    warnings.add(HIDDEN);
    if (unknown.some(({ kind }) => kind !== 'tool')) warnings.add(HIDDEN_MAY_RUN);
  }
  return { ...shown, warnings: [...warnings] };
}
