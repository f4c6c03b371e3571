import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { filesBelow, type PastCall, type TranscriptFormat } from '../transcript.js';

const toolCalls = z.array(
  z.object({ id: z.string(), name: z.string(), args: z.unknown(), timestamp: z.string().optional() }),
);

function projectOf(file: string): string | undefined {
  const marker = file.replace(/(.*[/\\])chats[/\\].*/, '$1.project_root');
  return existsSync(marker) ? readFileSync(marker, 'utf8').trim() : undefined;
}

export const geminiCliTranscripts: TranscriptFormat = {
  host: 'gemini-cli',
  files: (home, env) =>
    filesBelow(join(env.GEMINI_CLI_HOME || home, '.gemini', 'tmp'), /[/\\]chats[/\\].*\.jsonl$/),
  reader(file) {
    const root = projectOf(file);
    // A message is written again each time it changes, so the last record of a call counts.
    const calls = new Map<string, PastCall>();
    return {
      line(entry) {
        if (entry.type !== 'gemini') return;
        for (const { id, name, args, timestamp } of toolCalls.parse(entry.toolCalls ?? []))
          calls.set(id, { tool: name, args, time: timestamp, root });
      },
      calls: () => calls.values(),
    };
  },
};
