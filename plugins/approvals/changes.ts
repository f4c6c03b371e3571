import { randomUUID } from 'node:crypto';

/** Lets callers sleep until something they care about has changed. */
export class Changes {
  version = randomUUID();
  #stopped = false;
  readonly #sleepers = new Set<() => void>();

  get stopped(): boolean {
    return this.#stopped;
  }

  announce(): void {
    this.version = randomUUID();
    for (const wake of this.#sleepers) wake();
  }

  /** Ends every wait, now and from now on. */
  stop(): void {
    this.#stopped = true;
    this.announce();
  }

  /** Returns once `isDone`, or the time is up, or `signal` aborts, or on `stop`. */
  until(isDone: () => boolean, milliseconds: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        this.#sleepers.delete(check);
        signal?.removeEventListener('abort', finish);
        resolve();
      };
      const check = () => {
        if (this.#stopped || signal?.aborted || isDone()) finish();
      };
      const timer = setTimeout(finish, milliseconds);
      this.#sleepers.add(check);
      signal?.addEventListener('abort', finish);
      check();
    });
  }
}
