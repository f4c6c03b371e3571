import { parseCheckpoint } from '../../audit/checkpoint.js';
import type { AuditLog } from '../../audit/index.js';
import { leafHash } from '../../audit/merkle.js';
import { PRUNED_EVENT, type StoredRecord } from '../../audit/record.js';
import { HookgateError } from '../../errors.js';
import { MAX_RECORD_BYTES, type Cursor, type Shipment } from '../protocol.js';

/** With JSON's escapes, this is within the 1 MiB that proxies commonly allow. */
const SHIPMENT_BYTES = 448 * 1024;

export interface ShipperOptions {
  log: Pick<AuditLog, 'size' | 'head' | 'batches' | 'query'>;
  cursor: Cursor;
  save(cursor: Cursor): Promise<void>;
  send(shipment: Shipment): Promise<Cursor>;
}

type Envelope = Pick<Shipment, 'checkpoint' | 'sentAt' | 'pruned'>;

const bytesOf = ({ body }: StoredRecord) => Buffer.byteLength(body);
const standIn = ({ seq, body }: StoredRecord) => ({ seq, leaf: leafHash(body) });
const isTooLarge = (error: unknown) => error instanceof HookgateError && error.code === 'too_large';

/** Takes records from the front of `waiting`: as many as fit, and at least one. */
function takeLoad(waiting: StoredRecord[]): StoredRecord[] {
  let bytes = 0;
  const firstLeft = waiting.findIndex((record) => (bytes += bytesOf(record)) > SHIPMENT_BYTES);
  return waiting.splice(0, firstLeft < 0 ? waiting.length : Math.max(1, firstLeft));
}

/** Sends a log to the hub. Only the hub's reply moves the cursor, and it may move it anywhere. */
export class Shipper {
  private cursor: Cursor;

  constructor(private readonly options: ShipperOptions) {
    this.cursor = options.cursor;
  }

  get backlog(): number {
    const { size } = this.options.log;
    return this.cursor.after > size ? size : size - this.cursor.after;
  }

  /** Sends the newest checkpoint, and what it covers that the hub lacks. */
  async ship(): Promise<void> {
    // A hub that keeps turning the cursor back must not keep us busy.
    for (let turns = 0; turns < 3; turns++) if (await this.shipFromCursor()) return;
  }

  /** Gives `false` if the hub asked for another place in the log. */
  private async shipFromCursor(): Promise<boolean> {
    const { log } = this.options;
    const sentAt = new Date().toISOString();
    const { checkpoint, first } = await log.head();
    const through = parseCheckpoint(checkpoint)?.size ?? 0;
    const { after } = this.cursor;
    const envelope = { checkpoint, sentAt, pruned: first > after + 1 ? await this.pruned() : undefined };

    let hasSent = false;
    for await (const batch of log.batches({ after, through }))
      while (batch.length > 0) {
        if (!(await this.deliver(envelope, takeLoad(batch)))) return false;
        hasSent = true;
      }
    return hasSent || this.send(envelope, []);
  }

  private async pruned(): Promise<Shipment['pruned']> {
    const { records } = await this.options.log.query({ event: PRUNED_EVENT, limit: 1 });
    const details = records[0]?.details as { through: number; subtrees: string[] } | undefined;
    return details && { size: details.through, subtrees: details.subtrees };
  }

  private async deliver(envelope: Envelope, records: StoredRecord[]): Promise<boolean> {
    const fitting = records.map((record) => (bytesOf(record) > MAX_RECORD_BYTES ? standIn(record) : record));
    try {
      return await this.send(envelope, fitting);
    } catch (error) {
      if (!isTooLarge(error)) throw error;
      if (records.length === 1) return this.send(envelope, records.map(standIn));
      const half = records.length >> 1;
      return (
        (await this.deliver(envelope, records.slice(0, half))) && this.deliver(envelope, records.slice(half))
      );
    }
  }

  private async send(envelope: Envelope, records: Shipment['records']): Promise<boolean> {
    const before = this.cursor;
    const { branch, after } = await this.options.send({ ...before, ...envelope, records });
    if (branch !== before.branch || after !== before.after) {
      this.cursor = { branch, after };
      await this.options.save(this.cursor);
    }
    return branch === before.branch && after === (records.at(-1)?.seq ?? before.after);
  }
}
