import * as z from 'zod';
import type { Caller } from '../hooks/context.js';
import type { CallResult, Pipeline, ToolCall } from '../hooks/pipeline.js';
import type { Adapter } from './host.js';

/** What Claude Code, Codex and Gemini CLI all send. */
export const eventSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string().optional(),
  cwd: z.string().optional(),
  tool_name: z.string().default(''),
  tool_input: z.unknown().optional(),
  tool_use_id: z.string().optional(),
  tool_response: z.unknown().optional(),
  hookgate_cut: z
    .string()
    .optional()
    .describe('Set by the gateway: why it read only the start of the payload.'),
});
type EventPayload = z.output<typeof eventSchema>;

export interface ToolEvent<Payload = EventPayload> {
  pipeline: Pipeline;
  caller: Caller;
  call: ToolCall;
  payload: Payload;
}

/** Each gives the whole reply, or nothing for "no opinion". */
type ToolEvents<Payload> = Record<string, (event: ToolEvent<Payload>) => Promise<object | undefined>>;

export function eventAdapter<Payload extends EventPayload>(
  schema: z.ZodType<Payload>,
  toolEvents: ToolEvents<Payload>,
  toolName = (payload: Payload) => payload.tool_name,
): Adapter<Payload> {
  const answers = new Map(Object.entries(toolEvents));
  return {
    payload: schema.refine((payload) => payload.tool_name || !answers.has(payload.hook_event_name), {
      path: ['tool_name'],
      error: 'required in a tool event',
    }),
    async answer(payload, gateway) {
      // Every event counts here, because a session's first directory decides its workspace.
      const caller = gateway.identify({ taskId: payload.session_id, cwd: payload.cwd });
      const call = {
        tool: toolName(payload),
        args: payload.tool_input,
        callId: payload.tool_use_id,
        unreadable: payload.hookgate_cut,
      };
      const event = { pipeline: gateway.pipeline, caller, call, payload };
      return (await answers.get(payload.hook_event_name)?.(event)) ?? {};
    },
  };
}

/** The envelope of most replies to Claude Code and Codex. */
export function eventReply({ hook_event_name: hookEventName }: EventPayload, fields: object): object {
  return { hookSpecificOutput: { hookEventName, ...fields } };
}

/** Claude Code and Codex ask this, and read the answer, in the same way. */
export async function answerPermissionRequest({ pipeline, caller, call, payload }: ToolEvent) {
  const { effect, message } = await pipeline.permission(caller, call);
  if (effect !== 'deny' && effect !== 'allow') return undefined;
  return eventReply(payload, { decision: { behavior: effect, message } });
}

/** For a host that can replace a result only with text, which it presents as an error. */
export function replacementText({ status, result, resultObject, withheld }: CallResult): string {
  if (withheld) return result;
  const preface = `[The tool ran${status === 'error' ? ' and failed' : ''}, so do not repeat it. Hookgate edited its result, which follows.]`;
  const rest = resultObject && Object.keys(resultObject).length > 0 ? [JSON.stringify(resultObject)] : [];
  return [preface, result, ...rest].join('\n');
}

export const isFields = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** The text in a list of content blocks, and the other blocks but for media, which text cannot carry. */
export function splitBlocks(content: unknown): { text: string; others: unknown[] } {
  const texts: string[] = [];
  const others: unknown[] = [];
  for (const block of [content ?? []].flat()) {
    const text: unknown = isFields(block) ? block.text : block;
    if (typeof text === 'string') texts.push(text);
    else if (!isFields(block) || !(block.inlineData || block.type === 'image' || block.type === 'audio'))
      others.push(block);
  }
  return { text: texts.join('\n'), others };
}
