import { randomBytes } from 'node:crypto';
import type { Agent } from '@deepseek-ai/dsh-agent';
import type { UserMessage } from '@deepseek-ai/dsh-llm';

/** Goes with every call, and opens those calls' records. It is in no file or variable where an agent could find it. */
const readKey = randomBytes(32).toString('base64url');

export const directoryOf = (agent: Agent | undefined) => agent?.session.header.cwd ?? process.cwd();

/** Who is calling, as the host knows it. The model has no say in any of it. */
export function sessionOf(agent: Agent | undefined) {
  const cwd = directoryOf(agent);
  return { taskId: agent?.session.header.id ?? `dsh-process-${process.pid}`, workspace: cwd, cwd, readKey };
}

export const textBlocks = (text: string) => [{ type: 'text' as const, text }];

export function textOf(content: UserMessage['content']): string {
  return content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
}

export async function noticeOf(text: string): Promise<UserMessage> {
  const { createUserMessage } = await import('@deepseek-ai/dsh-llm');
  return createUserMessage({ content: textBlocks(text), source: { kind: 'plugin', plugin: 'hookgate' } });
}

/** The agent's next model request includes `text`. */
export async function notify(agent: Agent | undefined, text: string): Promise<void> {
  try {
    agent?.inject(await noticeOf(text));
  } catch {
    // The agent has ended, so there is nobody to tell.
  }
}
