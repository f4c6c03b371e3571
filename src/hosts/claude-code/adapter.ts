import * as z from 'zod';
import {
  answerPermissionRequest,
  eventAdapter,
  eventReply,
  eventSchema,
  type ToolEvent,
} from '../event-adapter.js';
import { noticeForAnyTool, putTogether, takeApart } from './tool-response.js';

const payloadSchema = eventSchema.extend({
  error: z.string().default(''),
  duration_ms: z.number().optional(),
});
type Payload = z.output<typeof payloadSchema>;

export const adapter = eventAdapter(payloadSchema, {
  PreToolUse: beforeCall,
  PermissionRequest: answerPermissionRequest,
  PostToolUse: afterSuccess,
  PostToolUseFailure: afterFailure,
});

/** Never `allow`, which would skip the host's own prompt. With nobody to ask, the host takes `ask` as a refusal. */
async function beforeCall({ pipeline, caller, call, payload }: ToolEvent) {
  const { effect, message, changedArgs } = await pipeline.before(caller, call, { canPrompt: true });
  const decision = { permissionDecision: effect, permissionDecisionReason: message };
  if (effect === 'deny') return eventReply(payload, decision);
  if (effect === 'ask') return eventReply(payload, { ...decision, updatedInput: changedArgs });
  return changedArgs === undefined ? undefined : eventReply(payload, { updatedInput: changedArgs });
}

async function afterSuccess({ pipeline, caller, call, payload }: ToolEvent<Payload>) {
  const parts = takeApart(payload.tool_response);
  const { result, resultObject } = parts;
  // A shell command that exits with any other code arrives as a failure.
  const exited =
    call.tool === 'Bash' &&
    !call.unreadable &&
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
  if (!checked.changed) return undefined;
  // A notice in the place of an image or a PDF would be sent as a broken one.
  const needsText = call.unreadable || (checked.withheld && call.tool === 'Read');
  const updatedToolOutput = needsText ? noticeForAnyTool(checked.result) : putTogether(parts, checked);
  return eventReply(payload, { updatedToolOutput });
}

async function afterFailure({ pipeline, caller, call, payload }: ToolEvent<Payload>) {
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
