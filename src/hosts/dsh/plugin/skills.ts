import type { Context } from '@deepseek-ai/cordis';
import type { UserMessage } from '@deepseek-ai/dsh-llm';
import type { Client } from '../../../client/index.js';
import { callOf, type Attempt } from './permit.js';
import { noticeOf, textBlocks, textOf } from './session.js';

/** A skill that the user names as `/name` reaches the model with no tool call. It is judged as if it were one. */
export function judgeNamedSkills(
  ctx: Context,
  client: Client,
  refusalOf: (attempt: Attempt) => Promise<string | undefined>,
): void {
  async function admit(message: UserMessage, { agent, signal }: Pick<Attempt, 'agent' | 'signal'>) {
    const { kind, name } = message.source as { kind: string; name?: string };
    if (kind !== 'skill-invocation') return message;
    const attempt = { name: 'skill', arguments: { name }, agent, signal };
    const refusal = await refusalOf(attempt);
    if (refusal !== undefined) return noticeOf(`The skill /${name} was not loaded. ${refusal}`);
    const { changed, result } = await client.after(
      callOf(attempt),
      { result: textOf(message.content) },
      { signal },
    );
    return changed ? { ...message, content: textBlocks(result) } : message;
  }

  ctx.on(
    'agent/pre-step',
    async (step, next) => {
      const decision = await next();
      if (decision.kind !== 'enter') return decision;
      const messages = [];
      for (const message of decision.messages) messages.push(await admit(message, step));
      return { ...decision, messages };
    },
    { prepend: true },
  );
}
