import { setTimeout as sleep } from 'node:timers/promises';
import { writeFile } from 'atomically';
import { messageOf } from '../errors.js';
import type { StateDirectory } from '../state/directory.js';
import { FORWARD_CURSOR_FILE } from './files.js';
import { FORMATS } from './formats.js';
import type { AuditLog } from './log.js';
import { otlpRequest, rejectedIn } from './otlp.js';
import type { StoredRecord } from './record.js';
import type { ForwardSettings } from '../config/audit-settings.js';

const IDLE_MS = 250;
const LONGEST_BACKOFF_MS = 60_000;
const REQUEST_TIMEOUT_MS = 30_000;
/** What is left at shutdown gets this long. The rest goes after the next start. */
const DRAIN_MS = 2000;

/** Where the `seq` of the last delivered record is kept. */
export interface ForwardCursor {
  saved: number;
  save(seq: number): Promise<unknown>;
}

/** A cursor of another log, or beyond the end of one restored from a backup, counts for nothing. */
export function cursorFile(state: StateDirectory, logId: string, size: number): ForwardCursor {
  const [, savedLog, seq] = /^v1 (\S+) (\d+)$/.exec(state.read(FORWARD_CURSOR_FILE) ?? '') ?? [];
  return {
    saved: savedLog === logId && Number(seq) <= size ? Number(seq) : 0,
    save: (sent) => writeFile(state.file(FORWARD_CURSOR_FILE), `v1 ${logId} ${sent}\n`, { mode: 0o600 }),
  };
}

export interface ForwarderOptions {
  log: Pick<AuditLog, 'size' | 'batches'>;
  cursor: ForwardCursor;
  settings: ForwardSettings;
  onFailure(this: void, problem: string): void;
}

class Refusal extends Error {
  readonly retryAfterMs: number;

  constructor({ status, headers }: Response) {
    super(`the receiver answered ${status}`);
    this.retryAfterMs = Number(headers.get('retry-after')) * 1000 || 0;
  }
}

/** Sends every record, in order and at least once. The cursor moves only after the receiver has said yes. */
export class Forwarder {
  /** The `seq` of the last record that the receiver accepted. */
  sent: number;
  private readonly stopping = new AbortController();
  private request?: AbortController;
  private outOfTime = false;
  private readonly running: Promise<void>;

  constructor(
    private readonly options: ForwarderOptions,
    private readonly logId: string,
  ) {
    this.sent = options.cursor.saved;
    this.running = this.run();
  }

  get lag(): number {
    return this.options.log.size - this.sent;
  }

  async close(): Promise<void> {
    this.stopping.abort();
    const deadline = setTimeout(() => {
      this.outOfTime = true;
      this.request?.abort();
    }, DRAIN_MS);
    await this.running;
    clearTimeout(deadline);
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    for (let failures = 0, isLastRound = false; !isLastRound;) {
      isLastRound = signal.aborted;
      let pauseMs = IDLE_MS;
      try {
        if (this.lag > 0) await this.catchUp();
        failures = 0;
      } catch (error) {
        this.options.onFailure(messageOf((error as Error).cause ?? error));
        const backoffMs = IDLE_MS * 2 ** ++failures;
        const wantedMs = Math.max(backoffMs, error instanceof Refusal ? error.retryAfterMs : 0);
        pauseMs = Math.min(LONGEST_BACKOFF_MS, wantedMs) * (1 + Math.random() / 4);
      }
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  private async catchUp(): Promise<void> {
    for await (const batch of this.options.log.batches({ after: this.sent })) await this.deliver(batch);
  }

  private async deliver(records: StoredRecord[]): Promise<void> {
    if (this.outOfTime) throw new Error('the gateway is stopping');
    const { format } = this.options.settings;
    const body = format === 'otlp' ? otlpRequest(this.logId, records) : FORMATS[format].lines(records);
    const response = body && (await this.post(body));
    if (response && response.status === 413 && records.length > 1) {
      await this.deliver(records.slice(0, records.length >> 1));
      return this.deliver(records.slice(records.length >> 1));
    }
    if (response && !response.ok) throw new Refusal(response);

    const seq = records.at(-1)?.seq ?? this.sent;
    await this.options.cursor.save(seq);
    this.sent = seq;
  }

  private async post(body: string): Promise<Response> {
    const { url, format, headers: extra } = this.options.settings;
    const headers = new Headers(extra ?? {});
    if (!headers.has('content-type'))
      headers.set('content-type', format === 'otlp' ? 'application/json' : FORMATS[format].contentType);
    const request = (this.request = new AbortController());
    const timeout = setTimeout(
      () => request.abort(new Error('the receiver did not answer')),
      REQUEST_TIMEOUT_MS,
    );
    try {
      // A redirect, to a sign-in page for instance, must not pass for delivery.
      const response = await fetch(url, {
        method: 'POST',
        headers,
        body,
        redirect: 'manual',
        signal: request.signal,
      });
      const rejected = rejectedIn(await response.json().catch(() => undefined));
      // OTLP forbids sending these again.
      if (rejected > 0)
        this.options.onFailure(`the receiver dropped ${rejected} records after record ${this.sent}`);
      return response;
    } finally {
      clearTimeout(timeout);
    }
  }
}
