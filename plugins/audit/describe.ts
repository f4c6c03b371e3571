import { isDeepStrictEqual } from 'node:util';
import { pluck } from '../../src/audit/fields.js';
import type { Action, Settlement } from '../../src/index.js';

// What a settlement says, before redaction.

function namesChanged(before: Record<string, unknown>, after: Record<string, unknown>) {
  const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  if (changed.length === 0) return undefined;
  return {
    set: changed.filter((name) => after[name] !== undefined),
    removed: changed.filter((name) => after[name] === undefined),
  };
}

/** What the callbacks changed, beyond the verdict. Variables and headers are only named. */
export function changesOf({ hook, initialOutput, output }: Settlement): Record<string, unknown> | undefined {
  switch (hook) {
    case 'shell.env':
      return namesChanged(initialOutput.env, output.env);
    case 'chat.headers':
      return namesChanged(initialOutput.headers, output.headers);
    case 'chat.params':
      return isDeepStrictEqual(initialOutput, output) ? undefined : { from: initialOutput, to: output };
    case 'tool.definition': {
      const description = initialOutput.description === output.description ? undefined : output.description;
      const parameters = initialOutput.parameters !== output.parameters || undefined;
      return (description ?? parameters) ? { description, parameters } : undefined;
    }
    case 'tool.validate.before':
    case 'shell.execute.before':
      return isDeepStrictEqual(initialOutput.args, output.args) ? undefined : { args: output.args };
    case 'tool.execute.after':
    case 'shell.execute.after':
      return initialOutput.result === output.result ? undefined : { result: true };
    default:
      return undefined;
  }
}

/** The call's arguments or, for a hook that is not about one call, the telling part of its input. */
export function argumentsOf({ hook, input, context }: Settlement): unknown {
  if (context.args !== undefined) return context.args;
  switch (hook) {
    case 'permission.ask':
      return { requests: input.requests };
    case 'shell.env':
      return { shell: input.shell, command: input.command };
    case 'chat.headers':
    case 'chat.params':
      // `model` is the host's whole model configuration, which can hold its headers.
      return { modelAlias: input.modelAlias };
    default:
      return hook.startsWith('skill.') ? input : undefined;
  }
}

/** The name that the policy sees. */
export function toolOf({ hook, context: { action } }: Settlement): string | undefined {
  if (action) return action.tool === 'other' || action.tool === 'unreadable' ? action.name : action.tool;
  if (hook === 'shell.env') return 'shell';
  return hook.startsWith('skill.') ? 'skill' : undefined;
}

function subjectOfAction(action: Action, policyInput?: { files?: unknown }): string {
  if ('paths' in action) return action.paths.join(' ');
  switch (action.tool) {
    case 'shell':
      return action.command;
    case 'fetch':
      return action.urls.join(' ');
    case 'code':
      return action.code;
    case 'patch':
      return pluck(policyInput?.files, 'path').join(' ');
    case 'mcp':
      return `${action.server}/${action.name}`;
    default:
      return action.name;
  }
}

export function subjectOf({ hook, input, context }: Settlement): string | undefined {
  if (context.action) return subjectOfAction(context.action, context.policy?.input);
  switch (hook) {
    case 'permission.ask':
      return input.requests.map(({ action, resourcePath }) => `${action} ${resourcePath}`).join(', ');
    case 'shell.env':
      return input.command;
    case 'skill.install.before':
    case 'skill.install.after':
      return input.url ?? input.path;
    default:
      return 'skillName' in input ? input.skillName : undefined;
  }
}
