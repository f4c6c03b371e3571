import { sql } from 'kysely';
import { verifyIn, type VerifierStatus, type VerifyingThread } from '../../audit/background-verifier.js';
import { Thread } from '../../support/thread.js';
import type { HubDatabase } from './database.js';

const RENEW_MS = 10_000;
const NOW = sql<Date>`now()`;
/** A replica that dies while it verifies is soon no longer waited for. */
const LEASE_END = sql<Date>`now() + interval '30 seconds'`;

/** Verifies the whole fleet's records on request, on one replica at a time. All of them show the result. */
export class FleetVerifier {
  readonly #thread: VerifyingThread;
  #running: Promise<unknown> | undefined;
  #isClosed = false;

  constructor(
    private readonly db: HubDatabase,
    database: string,
  ) {
    this.#thread = new Thread('hub-verify-worker.js', database);
  }

  get status(): Promise<VerifierStatus> {
    return this.db
      .selectFrom('verification')
      .select(['last', sql<boolean>`running_until > now()`.as('running')])
      .executeTakeFirstOrThrow()
      .then(({ running, last }) => ({
        running,
        last: last ? (JSON.parse(last) as VerifierStatus['last']) : undefined,
      }));
  }

  async start(): Promise<void> {
    const lease = this.db.updateTable('verification').set({ running_until: LEASE_END });
    if ((await lease.where('running_until', '<=', NOW).executeTakeFirst()).numUpdatedRows === 0n) return;
    const renewer = setInterval(() => void lease.execute().catch(() => {}), RENEW_MS);
    this.#running = verifyIn(this.#thread)
      .finally(() => clearInterval(renewer))
      .then((last) => {
        const result = this.#isClosed ? {} : { last: JSON.stringify(last) };
        return this.db
          .updateTable('verification')
          .set({ running_until: NOW, ...result })
          .execute();
      })
      // The lease runs out, and the next request starts again.
      .catch(() => {});
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#thread.stop();
    await this.#running;
  }
}
