import * as z from 'zod';
import type { CallOutcome } from '../../hooks/pipeline.js';
import {
  eventAdapter,
  eventSchema,
  isFields,
  replacementText,
  splitBlocks,
  type ToolEvent,
} from '../event-adapter.js';

const payloadSchema = eventSchema.extend({
  mcp_context: z.object({ server_name: z.string(), tool_name: z.string() }).optional(),
});

/** The lines with which the host ends a command's output. Those that the command printed come earlier. */
const SHELL_TRAILER =
  /(?:^Exit Code: (\d{1,10})\n)?(^Signal: .*\n)?(?:^Background PIDs: .*\n)?^Process Group PGID: \d+\s*(?:<\/untrusted_context>\s*)?$(?!\n)/m;
const TRAILER_LENGTH = 2000;

export const adapter = eventAdapter(
  payloadSchema,
  { BeforeTool: beforeCall, AfterTool: afterCall },
  // The host's own name for an MCP tool does not show where the server's name ends.
  ({ tool_name: name, mcp_context: mcp }) => (mcp ? `mcp__${mcp.server_name}__${mcp.tool_name}` : name),
);

/** Never `ask`, which hangs a headless run and turns the host's own deny into a prompt. */
async function beforeCall({ pipeline, caller, call }: ToolEvent) {
  const { effect, message, changedArgs } = await pipeline.before(caller, call);
  if (effect === 'deny') return { decision: effect, reason: message };
  return changedArgs === undefined ? undefined : { hookSpecificOutput: { tool_input: changedArgs } };
}

async function afterCall({ pipeline, caller, call, payload }: ToolEvent) {
  const checked = await pipeline.after(caller, call, outcomeOf(call.tool, payload.tool_response));
  return checked.changed ? { decision: 'deny', reason: replacementText(checked) } : undefined;
}

/** `returnDisplay` is left out, because only the user sees it. */
function outcomeOf(tool: string, response: unknown): CallOutcome {
  const { llmContent, error } = isFields(response) ? response : { llmContent: response, error: undefined };
  const { text, others } = splitBlocks(llmContent);
  const trailer = tool === 'run_shell_command' ? SHELL_TRAILER.exec(text.slice(-TRAILER_LENGTH)) : null;
  const [, code = '0', signal] = trailer ?? [];
  return {
    status: error || signal || code !== '0' ? 'error' : 'success',
    result: text,
    resultObject: { ...(others.length > 0 && { parts: others }), ...(Boolean(error) && { error }) },
    exitCode: trailer && !signal ? Number(code) : undefined,
  };
}
