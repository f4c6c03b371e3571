import { isObject, refusalFor, type Call } from '../../../client/index.js';
import { commandOf } from './open-calls.js';

/** The permission under which our own prompts appear. */
export const PROMPT_ACTION = 'hookgate';

/** `--auto` agrees to every prompt, and a plugin cannot see the flag. Nobody reads and answers this fast. */
const QUICKEST_PERSON_MS = 700;

export interface PromptSource {
  sessionID: string;
  agent?: string;
  messageID: string;
  id: string;
}

export type Assert = (request: object) => Promise<void>;

/**
 * Raises a prompt of our own, since not every tool reaches the host's permission check. Throws if the user
 * declines, and gives `false` if the agreement was not a person's.
 */
export async function personAgrees(
  assert: Assert,
  source: PromptSource,
  call: Call,
  message = '',
): Promise<boolean> {
  const { sessionID, agent, messageID, id } = source;
  const asked = performance.now();
  try {
    await assert({
      sessionID,
      agent,
      action: PROMPT_ACTION,
      resources: [commandOf(call) ?? `${call.tool} ${JSON.stringify(call.args)}`],
      metadata: { message },
      source: { type: 'tool', messageID, id },
    });
  } catch (rejection) {
    // The host knows its own rejections by their class, so this one is kept and only told why we asked.
    if (!isObject(rejection) || rejection._tag !== 'Tool.Error')
      throw rejection ?? new Error(refusalFor(message));
    throw Object.assign(rejection, { message: `${message}\n${String(rejection.message)}` });
  }
  return performance.now() - asked >= QUICKEST_PERSON_MS;
}
