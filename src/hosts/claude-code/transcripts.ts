import { join } from 'node:path';
import * as z from 'zod';
import { filesBelow, type PastCall, type TranscriptFormat } from '../transcript.js';

const assistantLine = z.object({
  cwd: z.string().optional(),
  timestamp: z.string().optional(),
  message: z.object({ content: z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]) }),
});
const toolUse = z.object({ id: z.string(), name: z.string(), input: z.unknown() });

export const claudeCodeTranscripts: TranscriptFormat = {
  host: 'claude-code',
  files: (home, env) =>
    filesBelow(join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'projects'), /\.jsonl$/),
  reader() {
    const calls: PastCall[] = [];
    let root: string | undefined;
    return {
      line(entry) {
        if (typeof entry.cwd === 'string') root ??= entry.cwd;
        if (entry.type !== 'assistant') return;
        const { cwd, timestamp, message } = assistantLine.parse(entry);
        if (typeof message.content === 'string') return;
        for (const block of message.content.filter(({ type }) => type === 'tool_use')) {
          const { id, name, input } = toolUse.parse(block);
          calls.push({ id, tool: name, args: input, time: timestamp, cwd, root });
        }
      },
      calls: () => calls,
    };
  },
};
