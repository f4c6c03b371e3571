import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { filesBelow, type PastCall, type TranscriptFormat } from '../transcript.js';

const line = z.object({ timestamp: z.string().optional(), payload: z.looseObject({}) });
const commandItem = z.object({ command: z.array(z.string()).min(1), cwd: z.string().optional() });
const changeItem = z.object({
  changes: z.record(z.string(), z.object({ type: z.string(), move_path: z.string().nullish() })),
});
const mcpItem = z.object({ server: z.string(), tool: z.string(), arguments: z.unknown().optional() });
const functionCall = z.object({ name: z.string(), namespace: z.string().nullish(), arguments: z.string() });

function commandOf(words: string[]): string {
  if (words.length === 3 && /^-l?c$/.test(words[1] ?? '')) return words[2] ?? '';
  return words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
}

/** What ran. These items are the same whether or not the model worked in code mode. */
function callsOfItem(item: { type?: unknown }): PastCall[] {
  if (item.type === 'CommandExecution') {
    const { command, cwd } = commandItem.parse(item);
    return [
      {
        tool: 'shell',
        args: { command: commandOf(command) },
        cwd: cwd?.startsWith('file:') ? fileURLToPath(cwd) : cwd,
      },
    ];
  }
  if (item.type === 'McpToolCall') {
    const { server, tool, arguments: args } = mcpItem.parse(item);
    return [{ tool: 'mcp', args: { server, name: tool, args } }];
  }
  if (item.type !== 'FileChange') return [];
  return Object.entries(changeItem.parse(item).changes).flatMap(([path, { type, move_path: moved }]) => [
    { tool: type === 'delete' ? 'delete' : 'write', args: { path } },
    ...(moved ? [{ tool: 'write', args: { path: moved } }] : []),
  ]);
}

/** What the model asked for. Transcripts from before the items existed have only these. */
function callsOfRequest(payload: Record<string, unknown>): PastCall[] {
  if (payload.type === 'custom_tool_call' && payload.name === 'apply_patch')
    return [{ tool: 'patch', args: { patch: payload.input } }];
  if (payload.type !== 'function_call') return [];
  const { name, namespace, arguments: json } = functionCall.parse(payload);
  const args = JSON.parse(json) as Record<string, unknown>;
  if (name === 'shell')
    return [{ tool: 'shell', args: { ...args, command: commandOf(commandItem.parse(args).command) } }];
  if (name === 'shell_command') return [{ tool: 'shell', args }];
  return [{ tool: namespace?.startsWith('mcp__') ? `${namespace.replace(/__$/, '')}__${name}` : name, args }];
}

export const codexTranscripts: TranscriptFormat = {
  host: 'codex',
  files: (home, env) =>
    ['sessions', 'archived_sessions'].flatMap((folder) =>
      filesBelow(join(env.CODEX_HOME || join(home, '.codex'), folder), /\.jsonl(\.zst)?$/),
    ),
  reader() {
    const ran: PastCall[] = [];
    const asked: PastCall[] = [];
    let root: string | undefined;
    return {
      line(entry) {
        if (entry.type !== 'session_meta' && entry.type !== 'event_msg' && entry.type !== 'response_item')
          return;
        const { timestamp: time, payload } = line.parse(entry);
        const placed = (calls: PastCall[]) => calls.map((call) => ({ ...call, time, root }));
        if (entry.type === 'session_meta') root ??= z.string().parse(payload.cwd);
        else if (entry.type === 'response_item') asked.push(...placed(callsOfRequest(payload)));
        else if (payload.type === 'item_completed')
          ran.push(...placed(callsOfItem(z.looseObject({}).parse(payload.item))));
      },
      calls: () => (ran.length > 0 ? ran : asked),
    };
  },
};
