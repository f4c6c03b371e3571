import type { CallOutcome } from '../../hooks/pipeline.js';
import {
  answerPermissionRequest,
  eventAdapter,
  eventReply,
  eventSchema,
  isFields,
  replacementText,
  splitBlocks,
  type ToolEvent,
} from '../event-adapter.js';

/** Codex takes a reply with any field that it does not know for a failed hook, so these hold nothing extra. */
export const adapter = eventAdapter(eventSchema, {
  PreToolUse: beforeCall,
  PermissionRequest: answerPermissionRequest,
  PostToolUse: afterCall,
});

/** Never `ask`, on which Codex runs the tool. Its `allow` only carries new arguments, and skips no prompt. */
async function beforeCall({ pipeline, caller, call, payload }: ToolEvent) {
  const { effect, message, changedArgs } = await pipeline.before(caller, call);
  if (effect === 'deny')
    return eventReply(payload, { permissionDecision: effect, permissionDecisionReason: message });
  if (changedArgs === undefined) return undefined;
  return eventReply(payload, { permissionDecision: 'allow', updatedInput: changedArgs });
}

async function afterCall({ pipeline, caller, call, payload }: ToolEvent) {
  const checked = await pipeline.after(caller, call, outcomeOf(call.tool, payload.tool_response));
  return checked.changed ? { decision: 'block', reason: replacementText(checked) } : undefined;
}

function outcomeOf(tool: string, response: unknown): CallOutcome {
  if (typeof response === 'string') {
    // Codex gives no exit code for a shell command, whose output could say anything.
    const code = tool === 'apply_patch' ? /^Exit code: (\d{1,10})\n/.exec(response)?.[1] : undefined;
    const exitCode = code === undefined ? undefined : Number(code);
    return { status: exitCode ? 'error' : 'success', result: response, exitCode };
  }
  const fields = isFields(response) && !Array.isArray(response) ? response : { content: response };
  const { content, isError, ...rest } = fields;
  const { text, others } = splitBlocks(content);
  return {
    status: isError === true ? 'error' : 'success',
    result: text,
    resultObject: others.length > 0 ? { ...rest, content: others } : rest,
  };
}
