import { messageOf } from '../../errors.js';

const LONGEST_BACKOFF_MS = 60_000;
const FIRST_BACKOFF_MS = 1000;

/** Work that is repeated, never twice at once, and after a failure with a growing pause. */
export class Chore {
  /** Why the last run failed, if it did. */
  failure?: Error;
  private failures = 0;
  private timer?: NodeJS.Timeout;
  private isStopped = false;
  private latest: Promise<void> = Promise.resolve();
  private queued?: Promise<void>;

  constructor(
    private readonly everyMs: number,
    private readonly work: () => Promise<void>,
    /** Told when it starts to fail, fails in another way, or works again. */
    private readonly onChange: (failure?: Error) => void,
  ) {}

  /** Resolves after a run that began no earlier than now. It never rejects. */
  run(): Promise<void> {
    return (this.queued ??= this.latest =
      this.latest.then(() => {
        this.queued = undefined;
        return this.attempt();
      }));
  }

  /** No run is planned any more. `run` still works. */
  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private async attempt(): Promise<void> {
    clearTimeout(this.timer);
    const before = this.failure;
    this.failure = await this.work().then(
      () => undefined,
      (error: unknown) => (error instanceof Error ? error : new Error(messageOf(error))),
    );
    this.failures = this.failure ? this.failures + 1 : 0;
    if (this.failure?.message !== before?.message) this.onChange(this.failure);
    if (this.isStopped) return;

    const backoffMs = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (this.failures - 1));
    // The jitter keeps a fleet that lost its hub together from coming back together.
    const pauseMs = this.failure
      ? backoffMs * (0.5 + Math.random() / 2)
      : this.everyMs * (0.9 + Math.random() / 5);
    this.timer = setTimeout(() => void this.run(), pauseMs).unref();
  }
}
