import { hash } from 'node:crypto';
import type { Judge } from '../../src/policy/index.js';
import { REASONING_EFFORTS } from '../../src/policy/settings.js';
import { consult, type Hooks } from './consult.js';

/** A user or workspace name may hold a line break, or characters that a header cannot. */
const asHeaderValue = (value: string) => value.toWellFormed().replace(/[^ -~]+/g, encodeURIComponent);

export function shapeModelRequests(hooks: Hooks, judge: Judge): void {
  hooks.on('chat.headers', async ({ modelAlias }, output, context) => {
    const chat = { model: modelAlias, headers: Object.keys(output.headers) };
    const changes = await consult(context, (facts) =>
      judge.event([], context, { hook: 'chat.headers', chat, ...facts }),
    );
    for (const [name, value] of changes.flatMap((change) => Object.entries(change.headers ?? {}))) {
      const present = Object.keys(output.headers).find((other) => other.toLowerCase() === name.toLowerCase());
      output.headers[present ?? name] = asHeaderValue(value);
    }
  });

  hooks.on('chat.params', async ({ modelAlias }, output, context) => {
    const chat = {
      model: modelAlias,
      maxOutputTokens: output.maxCompletionTokens,
      reasoningEffort: output.reasoningEffort,
    };
    const changes = await consult(context, (facts) =>
      judge.event([], context, { hook: 'chat.params', chat, ...facts }),
    );
    // What is left to the model's default may be above the cap, so it is set to the cap.
    for (const { maxOutputTokens, maxReasoningEffort: cap } of changes) {
      if (maxOutputTokens)
        output.maxCompletionTokens = Math.min(maxOutputTokens, output.maxCompletionTokens ?? Infinity);
      const effort = output.reasoningEffort || 'max';
      if (cap && REASONING_EFFORTS.indexOf(effort) > REASONING_EFFORTS.indexOf(cap))
        output.reasoningEffort = cap;
    }
  });
}

export function watchDefinitions(hooks: Hooks, judge: Judge): void {
  hooks.on('tool.definition', ({ tool, pluginId }, { description, parameters }, context) => {
    const schema = parameters.toJSONSchema({ io: 'input', unrepresentable: 'any' });
    const digest = hash('sha256', JSON.stringify([description, schema])).slice(0, 16);
    const definition = {
      digest,
      plugin: pluginId,
      changed: judge.memory.definitionChanged(context, tool, digest),
    };
    return consult(context, (facts) =>
      judge.event([], context, { hook: 'tool.definition', tool, definition, ...facts }),
    );
  });
}
