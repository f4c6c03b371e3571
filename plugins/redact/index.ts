import { isDeepStrictEqual } from 'node:util';
import type { Action } from '../../src/hooks/action.js';
import type { HookContext } from '../../src/hooks/context.js';
import { definePlugin, type Plugin } from '../../src/hooks/plugin.js';
import type { ToolResult } from '../../src/hooks/schemas.js';
import type { Redaction, Redactor } from '../../src/secrets/index.js';
import type { Content } from './result-work.js';
import type { ResultRedactor } from './results.js';

/** `context.notes.secrets`, which is set only when a result held a secret. */
export interface SecretsNote {
  /** Kept from the model. */
  redacted: Redaction[];
  /** Seen by the model, because the host does not let us change this result. */
  exposed: Redaction[];
}

/** The calls that could store a placeholder where the real value was. */
const WRITERS = new Set<Action['tool']>(['write', 'patch', 'shell', 'code', 'mcp']);

/** Gives nothing for a tool that no table describes. */
type ToolLookup = (host: string | undefined, name: string, args: unknown) => Action | undefined;

/** Keeps secrets out of what the model reads, and their placeholders out of what it writes. */
export function redactPlugin(redactor: Redactor, results: ResultRedactor, lookUp: ToolLookup): Plugin {
  /** A shell call passes through both after hooks, and the second need not read what the first has left. */
  const cleared = new WeakMap<Action, Content>();

  async function redactResult(_input: unknown, output: ToolResult, context: HookContext): Promise<void> {
    const { result, resultObject } = output;
    const { action } = context;
    const content = { result, ...(resultObject && { resultObject }) };
    if (action && isDeepStrictEqual(cleared.get(action), content)) return;
    const { value = content, redactions } = (await results.forModel(content)) ?? {};
    if (action?.tool === 'shell') cleared.set(action, value);
    if (!redactions) return;
    Object.assign(output, value);

    const note = (context.notes.secrets ?? { redacted: [], exposed: [] }) as SecretsNote;
    const fate = context.resultIsFinal ? 'exposed' : 'redacted';
    const distinct = new Map([...note[fate], ...redactions].map((found) => [found.fingerprint, found]));
    context.notes.secrets = { ...note, [fate]: [...distinct.values()] };
  }

  function refusePlaceholder(_input: unknown, _output: unknown, context: HookContext): void {
    const { action, host, args } = context;
    // A tool that we do not know may well write.
    const isUnknown = action?.tool === 'other' && !lookUp(host, action.name, args);
    if (!action || !(WRITERS.has(action.tool) || isUnknown)) return;
    const placeholder = redactor.findIssued(args);
    if (!placeholder) return;
    context.findings.push({
      rule: 'redacted_placeholder',
      effect: 'deny',
      reason: `${placeholder} stands for a secret that was withheld from you. Using it would replace the real value`,
      advice:
        'Leave the secret where it is: edit only the text around it, with no placeholder in the old or the new ' +
        'text, or append to the file. In a command, read the value from its variable or file.',
    });
  }

  return definePlugin({
    id: 'redact',
    failureMode: 'closed',
    setup({ hooks }) {
      hooks.on('tool.execute.before', refusePlaceholder);
      hooks.on('tool.execute.after', redactResult);
      hooks.on('shell.execute.after', redactResult);
    },
  });
}
