import { HookgateError } from '../errors.js';
import { oneAtATime } from '../support/one-at-a-time.js';
import type { Redactor } from '../secrets/index.js';
import type { StateDirectory } from '../state/directory.js';
import { generateSigningKey } from './checkpoint.js';
import { DATABASE_FILE, SIGNING_KEY_FILE } from './files.js';
import { AuditReader } from './reader.js';
import type { NewRecord } from './record.js';
import type { AuditStore } from './store.js';
import { Thread } from '../support/thread.js';
import { explainTrouble } from './trouble.js';
import type { Writer, WriterOptions } from './writer.js';

const RETRY_MS = 1000;

export interface AuditLogOptions {
  state: StateDirectory;
  redactor: Redactor;
  /** The database's name, if it is not the usual one. */
  file?: string;
  /** Told of each commit that fails. */
  onFailure?(error: HookgateError, records: number): void;
}

type EventFields = Omit<NewRecord, 'kind' | 'event' | 'details'>;

interface Batch {
  drafts: string[];
  written: Promise<void>;
}

/** Searches run in a thread of their own, so that none holds up a verdict. */
function storeInThread(path: string): AuditStore {
  const thread = new Thread<AuditStore>('audit-read-worker.js', path);
  return {
    head: () => thread.call('head'),
    page: (query, through) => thread.call('page', query, through),
    summary: (buckets) => thread.call('summary', buckets),
    async close() {
      if (thread.isRunning) await thread.call('close').finally(() => thread.stop());
    },
  };
}

/** The gateway's audit: it can be appended to as well as read. */
export class AuditLog extends AuditReader {
  /** Why the last write failed, until one succeeds. */
  obstacle: string | undefined;
  #outage: { since: string; cause: string; unwritten: number } | undefined;
  #gathering: Batch | undefined;
  readonly #inTurn = oneAtATime();
  #closed: Promise<void> | undefined;

  constructor(
    private readonly writer: Thread<Writer>,
    /** The `seq` of the newest record. */
    public size: number,
    private readonly options: AuditLogOptions,
  ) {
    super(storeInThread(options.state.file(options.file ?? DATABASE_FILE)));
  }

  /** Resolves once the record is on disk. It must be redacted already. */
  append(record: NewRecord): Promise<void> {
    if (this.#closed) return Promise.reject(new HookgateError('unavailable', 'The audit is closed.'));
    const draft = JSON.stringify(record);
    const batch = (this.#gathering ??= this.#nextBatch());
    batch.drafts.push(draft);
    return batch.written;
  }

  /** Redacts and appends a record of something other than a call, such as `policy.activated`. */
  event(event: string, details: object, fields: EventFields = {}): Promise<void> {
    const redacted = this.options.redactor.value({ ...fields, details: { ...details } });
    return this.append({ ...redacted, kind: 'event', event });
  }

  /** Removes the oldest records up to the time `before`, but none after `through`. Gives their number. */
  async prune(before: string, through = this.size): Promise<number> {
    let total = 0;
    for (let removed = -1; removed !== 0 && !this.#closed; total += removed)
      removed = await this.#inTurn(async () => {
        const count = await this.writer.call('prune', before, through);
        this.size = await this.writer.call('size');
        return count;
      });
    return total;
  }

  /** Waits for every record that was appended. */
  override close(): Promise<void> {
    return (this.#closed ??= this.#inTurn(async () => {
      await super.close();
      await this.writer.call('close').finally(() => this.writer.stop());
    }));
  }

  /** Group commit: a batch gathers records until the one before it is on disk. */
  #nextBatch(): Batch {
    const drafts: string[] = [];
    const written = this.#inTurn(async () => {
      this.#gathering = undefined;
      try {
        await this.#commit(drafts);
      } catch (cause) {
        const error = new HookgateError('unavailable', this.obstacle!, { cause });
        if (!this.#outage) this.#resumeSoon();
        this.#outage ??= { since: new Date().toISOString(), cause: error.message, unwritten: 0 };
        this.#outage.unwritten += drafts.length;
        this.options.onFailure?.(error, drafts.length);
        throw error;
      }
    });
    return { drafts, written };
  }

  async #commit(drafts: string[]): Promise<void> {
    try {
      this.size = await this.writer.call('append', `[${drafts.join(',')}]`);
      this.obstacle = undefined;
    } catch (cause) {
      this.obstacle = `The audit cannot be written: ${explainTrouble(cause, this.options.state)}`;
      throw cause;
    }
  }

  /** Keeps trying to record the outage, which also makes the gateway ready again when no call comes. */
  #resumeSoon(): void {
    const resume = async () => {
      await this.#commit([JSON.stringify({ kind: 'event', event: 'audit.resumed', details: this.#outage })]);
      this.#outage = undefined;
    };
    setTimeout(() => {
      // Behind a batch that is waiting, a try could take that batch's successor past its deadline.
      if (this.#gathering && this.obstacle) this.#resumeSoon();
      else if (!this.#closed) this.#inTurn(resume).catch(() => this.#resumeSoon());
    }, RETRY_MS).unref();
  }
}

/** The caller holds the state directory's lock. */
export async function openAuditLog(options: AuditLogOptions): Promise<AuditLog> {
  const path = options.state.file(options.file ?? DATABASE_FILE);
  const signingKey = options.state.secret(SIGNING_KEY_FILE, generateSigningKey);
  const writer = new Thread<Writer>('audit-write-worker.js', { path, signingKey } satisfies WriterOptions);
  try {
    return new AuditLog(writer, await writer.call('size'), options);
  } catch (cause) {
    const message = `Cannot open the audit ${path}: ${explainTrouble(cause, options.state)}`;
    throw new HookgateError('unavailable', message, { cause });
  }
}
