import { isObject, refusalFor, wasTooMuch, withheldFor, type Client } from '../../client/index.js';
import { ModelRequests } from '../../client/model-requests.js';
import { keyOf } from '../../client/recent.js';
import type { HookInput, HookOutput, PluginHookName } from '../../hooks/schemas.js';
import { JudgedCommands } from './judged-commands.js';

type Callback<Hook extends PluginHookName> = (
  input: HookInput<Hook>,
  output: HookOutput<Hook>,
) => Promise<unknown>;

/** A later revision moved the alias into `model`, beside an address that may hold a credential. */
function chatOf({ taskId, workspace, modelAlias, model }: HookInput<'chat.headers'>) {
  return { taskId, workspace, modelAlias: modelAlias ?? (model?.modelAlias as string | undefined) };
}

/**
 * OpenDesk's 14 hooks, each sent to the gateway. A throw means something different at each one (at
 * `permission.ask` the task stops, and after a call the unchecked result goes to the model), so each has its own
 * way of failing closed.
 */
export function forwardingHooks(client: Client): { [Hook in PluginHookName]: Callback<Hook> } {
  const requests = new ModelRequests(client);
  const commands = new JudgedCommands();

  const prepare =
    (hook: 'tool.validate.before' | 'shell.execute.before') =>
    async (input: HookInput<typeof hook>, output: HookOutput<typeof hook>) => {
      try {
        const { args, deny } = await client.hook(hook, input, { args: output.args });
        if (deny) output.deny = deny;
        else if (keyOf(args) !== keyOf(output.args)) output.args = args;
        commands.carries(input, deny ? undefined : output.args);
      } catch (failure) {
        output.deny = { message: refusalFor(failure) };
      }
    };

  const report =
    (hook: 'tool.execute.after' | 'shell.execute.after') =>
    async (input: HookInput<typeof hook>, output: HookOutput<typeof hook>) => {
      // The host does not validate what an earlier plugin left here.
      const sent = {
        status: output.status === 'error' ? 'error' : 'success',
        result: typeof output.result === 'string' ? output.result : '',
        resultObject: isObject(output.resultObject) ? output.resultObject : undefined,
      } as const;
      try {
        const { status, result, resultObject } = await client.hook(hook, input, sent);
        if (status !== sent.status) output.status = status;
        if (result !== sent.result) output.result = result;
        if (keyOf(resultObject) !== keyOf(sent.resultObject)) output.resultObject = resultObject;
      } catch (failure) {
        const { status, result } = withheldFor(failure);
        Object.assign(output, { status, result, resultObject: {} });
        if (wasTooMuch(failure))
          await client.hook(hook, { ...input, args: undefined }, { status, result }).catch(() => {});
      }
    };

  const gateSkill =
    <Hook extends 'skill.load.before' | 'skill.install.before'>(hook: Hook): Callback<Hook> =>
    async (input, output) => {
      const verdict = await client
        .hook(hook, input)
        .catch((failure: unknown) => ({ operation: 'deny', message: refusalFor(failure) }));
      if (verdict.operation === 'deny') Object.assign(output, verdict);
    };

  return {
    'chat.headers': (input, output) => requests.shapeHeaders(chatOf(input), output.headers),

    async 'chat.params'(input, output) {
      const { maxCompletionTokens, reasoningEffort } = output;
      Object.assign(output, await requests.paramChanges(chatOf(input), maxCompletionTokens, reasoningEffort));
    },

    async 'tool.definition'(input, output) {
      const schema = output.parameters;
      const { description, parameters } = await requests.definitionChanges(input, {
        description: output.description,
        parameters: schema.toJSONSchema({ io: 'input', unrepresentable: 'any' }),
      });
      if (description) output.description = description;
      // We have no zod here, so the model is shown the new schema while the tool's own still validates.
      if (parameters)
        output.parameters = Object.create(schema, {
          toJSONSchema: { value: () => parameters },
        }) as typeof schema;
    },

    'skill.load.before': gateSkill('skill.load.before'),
    'skill.install.before': gateSkill('skill.install.before'),
    'skill.load.after': (input) => client.hook('skill.load.after', input),
    'skill.install.after': (input) => client.hook('skill.install.after', input),

    async 'permission.ask'(input, output) {
      const reply = await client
        .hook('permission.ask', input, { decision: output.decision })
        .catch(() => undefined);
      output.decision = reply?.decision ?? 'deny';
    },

    'tool.validate.before': prepare('tool.validate.before'),
    'shell.execute.before': prepare('shell.execute.before'),

    async 'tool.execute.before'(input, output) {
      // Earlier revisions have no hook before this one, and carry the arguments here.
      const { args } = output as { args?: unknown };
      if (args !== undefined) commands.carries(input, args);
      const { deny } = await client
        .hook('tool.execute.before', input, {}, { args })
        .catch((failure: unknown) => ({ deny: { message: refusalFor(failure) } }));
      if (deny) output.deny = deny;
      commands.judged(input, !deny);
    },

    // Throwing is the only way to refuse here.
    async 'shell.env'(input, output) {
      const { taskId, workspace, shell, command } = input;
      if (!commands.take(taskId, command)) {
        const shellType = input.shellType ?? (/pwsh|powershell/i.test(shell) ? 'powershell' : undefined);
        const verdict = await client.before({
          tool: 'shell',
          args: { command, shellType },
          taskId,
          workspace,
        });
        if (verdict.effect !== 'pass') throw new Error(verdict.message);
        if (verdict.args !== undefined)
          throw new Error(refusalFor('its command was changed after it was judged.'));
      }
      const changes = await client
        .environmentChanges(input, output.env)
        .catch((failure: unknown) => Promise.reject(new Error(refusalFor(failure))));
      for (const [name, value] of Object.entries(changes)) output.env[name] = value ?? undefined;
    },

    'tool.execute.after': report('tool.execute.after'),
    'shell.execute.after': report('shell.execute.after'),
  };
}
