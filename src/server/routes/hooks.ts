import * as z from 'zod';
import { HookgateError } from '../../errors.js';
import { failureMessage, uncheckedNotice } from '../../hooks/messages.js';
import { closedFailure } from '../../hooks/run.js';
import { HOOK_SCHEMAS, OPENDESK_PLUGIN_HOOK_NAMES, type PluginHookName } from '../../hooks/schemas.js';
import type { HookEvent } from '../../hooks/single-hooks.js';
import { fieldsBefore } from '../body.js';
import { claimFields } from '../claim.js';
import { defaultOutput, outputFromWire, outputToWire, wireOutputSchema } from '../hook-wire.js';
import { defineRoute, type Route } from '../route.js';

const contextSchema = z.object({
  ...claimFields,
  args: z.unknown().optional().describe("The call's arguments, for a hook that does not carry them."),
});

/** The tool has run, so its outcome is recorded even when its result is past a limit. A notice takes its place. */
function salvageOutcome(head: string, problem: string): object | undefined {
  const start = fieldsBefore(head, /,\s*"output"\s*:/g);
  const output = { status: 'error', result: uncheckedNotice(problem), resultObject: {} };
  return start && 'input' in start ? { ...start, output } : undefined;
}

function hookRoute(hook: PluginHookName): Route {
  const outputSchema = wireOutputSchema(hook);
  const inputSchema: z.ZodType<{ taskId?: string; workspace?: string; [field: string]: unknown }> =
    HOOK_SCHEMAS[hook].input;
  return defineRoute({
    method: 'post',
    path: `/v1/hooks/${hook}`,
    summary: `Fire ${hook}`,
    access: 'agent',
    body: z.object({
      input: inputSchema,
      output: outputSchema.partial().optional(),
      context: contextSchema.optional(),
    }),
    salvage: hook.endsWith('.execute.after') ? salvageOutcome : undefined,
    reply: z.object({ output: outputSchema }),
    async handle({ gateway, identify, body: { input, output, context } }) {
      const caller = identify({ ...context, taskId: input.taskId, workspace: input.workspace });
      const sent = { ...defaultOutput(hook, input, context?.args), ...output };
      const event = { hook, input, output: outputFromWire(hook, sent) } as HookEvent;
      const settlement = await gateway.hooks.fire(caller, event, context?.args);

      const failure = closedFailure(settlement.failures);
      if (failure) throw new HookgateError('plugin_failed', failureMessage(failure));
      return { output: outputToWire(hook, settlement.output, event.output, sent) };
    },
  });
}

export const hookRoutes = OPENDESK_PLUGIN_HOOK_NAMES.map(hookRoute);
