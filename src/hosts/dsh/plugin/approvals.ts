import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../../client/index.js';
import type { Attempt } from './permit.js';
import { notify } from './session.js';

const POLL_SECONDS = 45;
const PAUSE_MS = 2000;
/** Enough for a gateway to restart. Its approvals survive that. */
const MAX_FAILURES = 60;

/** Tells an agent what a person later decided about a call that was refused for want of an approval. */
export class ApprovalNotices {
  readonly #followed = new Set<string>();
  readonly #stop = new AbortController();

  constructor(private readonly client: Client) {}

  /** Repeats of a call share one approval, and get one notice. */
  follow(id: string, attempt: Attempt): void {
    if (!attempt.agent || this.#followed.has(id)) return;
    this.#followed.add(id);
    void this.#tell(id, attempt).finally(() => this.#followed.delete(id));
  }

  stop(): void {
    this.#stop.abort();
  }

  async #tell(id: string, { agent, name }: Attempt): Promise<void> {
    // A person who rejected the call while it was held has been quoted in the refusal itself.
    if ((await this.#poll(id, 0))?.status === 'rejected') return;
    const { status, note } = (await this.#decision(id)) ?? {};
    const call = `the ${name} call that Hookgate held (approval ${id})`;
    if (status === 'approved') {
      await notify(
        agent,
        `A person approved ${call}. If the task still needs it, repeat it with the same arguments.`,
      );
    } else if (status === 'rejected') {
      const reason = typeof note === 'string' ? ` Their note: ${note}` : '';
      await notify(agent, `A person rejected ${call}. Do not try it another way.${reason}`);
    }
  }

  async #decision(id: string): Promise<Record<string, unknown> | undefined> {
    for (let failures = 0; failures < MAX_FAILURES && !this.#stop.signal.aborted;) {
      const reply = await this.#poll(id, POLL_SECONDS);
      if (reply && reply.status !== 'pending') return reply;
      failures = reply ? 0 : failures + 1;
      await sleep(PAUSE_MS, undefined, { ref: false });
    }
    return undefined;
  }

  #poll(id: string, wait: number) {
    const path = `/v1/calls/approvals/${encodeURIComponent(id)}?wait=${wait}`;
    return this.client.request(path, undefined, { signal: this.#stop.signal }).catch(() => undefined);
  }
}
