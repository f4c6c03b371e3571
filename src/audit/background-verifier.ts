import * as z from 'zod';
import { messageOf } from '../errors.js';
import type { StateDirectory } from '../state/directory.js';
import { Thread } from '../support/thread.js';
import type { Verification } from './verify/chain.js';

export const verifierStatusSchema = z.object({
  running: z.boolean(),
  last: z
    .object({ time: z.iso.datetime(), intact: z.boolean(), records: z.int(), problems: z.array(z.string()) })
    .optional()
    .describe('The latest result since the gateway started.'),
});
export type VerifierStatus = z.infer<typeof verifierStatusSchema>;

export type VerifyingThread = Thread<{ verify(): Pick<Verification, 'intact' | 'records' | 'problems'> }>;

/** Verifies the whole log on request. That reads every record, so it has a thread to itself while it runs. */
export class BackgroundVerifier {
  status: VerifierStatus = { running: false };
  readonly #thread: VerifyingThread;

  constructor(state: StateDirectory) {
    this.#thread = new Thread('audit-verify-worker.js', state.path);
  }

  start(): void {
    if (this.status.running) return;
    this.status = { ...this.status, running: true };
    void this.#verify();
  }

  close(): Promise<void> {
    return this.#thread.stop();
  }

  async #verify(): Promise<void> {
    this.status = { running: false, last: await verifyIn(this.#thread) };
  }
}

/** Never rejects, and leaves the thread stopped. */
export async function verifyIn(thread: VerifyingThread): Promise<VerifierStatus['last']> {
  const time = new Date().toISOString();
  const { intact, records, problems } = await thread.call('verify').catch((error: unknown) => ({
    intact: false,
    records: 0,
    problems: [`The check could not finish: ${messageOf(error)}`],
  }));
  await thread.stop();
  return { time, intact, records, problems };
}
