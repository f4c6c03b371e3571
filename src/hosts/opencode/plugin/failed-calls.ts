import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../../../client/index.js';
import { Recent } from '../../../client/recent.js';
import type { OpenCalls } from './open-calls.js';

export interface Part {
  id: string;
  type: string;
  tool: string;
  sessionID: string;
  callID: string;
  state?: { status: string; error: string };
}

export const hasFailed = (part?: Part): part is Required<Part> =>
  part?.type === 'tool' && part.state?.status === 'error';

/**
 * 1.x has no after hook for a call that fails, and stores the error as it was. So each failure is reported once,
 * and the checked text stands in for the stored one in every request to the model, in a resumed session too.
 */
export class FailedCalls {
  readonly #replacements = new Recent<Promise<string | undefined>>();
  readonly #folder: string;

  constructor(
    private readonly client: Client,
    private readonly calls: OpenCalls,
    stateDirectory: string,
  ) {
    this.#folder = join(stateDirectory, 'opencode-errors');
  }

  /** What the model may read in place of the error, if that is something else. Never rejects. */
  replacementFor(part: Required<Part>): Promise<string | undefined> {
    const replacement = this.#replacements.get(part.id) ?? this.#report(part);
    this.#replacements.set(part.id, replacement);
    return replacement;
  }

  async #report({ id, tool, sessionID, callID, state }: Required<Part>): Promise<string | undefined> {
    const file = join(this.#folder, `${encodeURIComponent(id)}.txt`);
    const ended = this.calls.close({ tool, taskId: sessionID, callId: callID });
    // It was refused before it began, or it failed in an earlier run of the host.
    if (!ended) return attempt(() => readFileSync(file, 'utf8'));

    const outcome = { status: 'error', result: state.error, durationMs: ended.durationMs } as const;
    const { changed, result } = await this.client.after(ended.call, outcome);
    if (!changed) return undefined;
    attempt(() => {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(file, result);
    });
    return result;
  }
}

function attempt<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
