import { z } from 'zod';
import type { Caller } from '../../hooks/context.js';
import type { Pipeline, ToolCall } from '../../hooks/pipeline.js';
import type { Adapter } from '../host.js';
import { putTogether, takeApart } from './tool-response.js';

interface Event {
  pipeline: Pipeline;
  caller: Caller;
  call: ToolCall;
  payload: Payload;
}

/** Each gives the event's own part of the reply, or nothing for "no opinion". */
const TOOL_EVENTS = new Map<string, (event: Event) => Promise<object | undefined>>([
  ['PreToolUse', beforeCall],
  ['PermissionRequest', answerPrompt],
  ['PostToolUse', afterSuccess],
  ['PostToolUseFailure', afterFailure],
]);

const payloadSchema = z
  .object({
    hook_event_name: z.string(),
    session_id: z.string().optional(),
    cwd: z.string().optional(),
    tool_name: z.string().default(''),
    tool_input: z.unknown().optional(),
    tool_use_id: z.string().optional(),
    tool_response: z.unknown().optional(),
    error: z.string().default(''),
    duration_ms: z.number().optional(),
  })
  .refine((payload) => payload.tool_name || !TOOL_EVENTS.has(payload.hook_event_name), {
    path: ['tool_name'],
    error: 'required in a tool event',
  });
type Payload = z.output<typeof payloadSchema>;

export const adapter: Adapter<Payload> = {
  payload: payloadSchema,
  async answer(payload, gateway) {
    const { hook_event_name: hookEventName, session_id: taskId, cwd } = payload;
    // Every event counts here, because a session's first directory decides its workspace.
    const caller = gateway.identify({ taskId, cwd });
    const call = { tool: payload.tool_name, args: payload.tool_input, callId: payload.tool_use_id };
    const reply = await TOOL_EVENTS.get(hookEventName)?.({
      pipeline: gateway.pipeline,
      caller,
      call,
      payload,
    });
    return reply ? { hookSpecificOutput: { hookEventName, ...reply } } : {};
  },
};

/** Never `allow`, which would skip the host's own prompt. With nobody to ask, the host takes `ask` as a refusal. */
async function beforeCall({ pipeline, caller, call }: Event) {
  const { effect, message, changedArgs } = await pipeline.before(caller, call, { canPrompt: true });
  if (effect === 'deny') return { permissionDecision: effect, permissionDecisionReason: message };
  if (effect === 'ask')
    return { permissionDecision: effect, permissionDecisionReason: message, updatedInput: changedArgs };
  return changedArgs === undefined ? undefined : { updatedInput: changedArgs };
}

async function answerPrompt({ pipeline, caller, call }: Event) {
  const { effect, message } = await pipeline.permission(caller, call);
  return effect === 'deny' || effect === 'allow' ? { decision: { behavior: effect, message } } : undefined;
}

async function afterSuccess({ pipeline, caller, call, payload }: Event) {
  const parts = takeApart(payload.tool_response);
  const { result, resultObject } = parts;
  // A shell command that exits with any other code arrives as a failure.
  const exited =
    call.tool === 'Bash' &&
    !resultObject?.backgroundTaskId &&
    !resultObject?.interrupted &&
    !resultObject?.returnCodeInterpretation;
  const outcome = {
    status: 'success',
    result,
    resultObject,
    exitCode: exited ? 0 : undefined,
    durationMs: payload.duration_ms,
  } as const;
  const checked = await pipeline.after(caller, call, outcome);
  return checked.changed ? { updatedToolOutput: putTogether(parts, checked) } : undefined;
}

async function afterFailure({ pipeline, caller, call, payload }: Event) {
  const exitCode = /^Exit code (\d{1,10})\b/.exec(payload.error)?.[1];
  await pipeline.after(caller, call, {
    status: 'error',
    result: payload.error,
    exitCode: exitCode === undefined ? undefined : Number(exitCode),
    durationMs: payload.duration_ms,
    resultIsFinal: true,
  });
  return undefined;
}
