import { LRUCache } from 'lru-cache';
import { originOf, parseCheckpoint, Verifier } from '../../audit/checkpoint.js';
import { leafHash } from '../../audit/merkle.js';
import { auditRecordSchema, parseRecord, RECORD_VERSION, type StoredRecord } from '../../audit/record.js';
import { HookgateError } from '../../errors.js';
import { decodeKey } from '../policy/keys.js';
import { MAX_RECORD_BYTES, type Shipment } from '../protocol.js';
import { isHubEvent } from './ledger.js';
import type { Machine } from './machines.js';
import { outlineOf } from './outline.js';

/** Twice what a gateway accepts, and far less than would overflow the stack of a search. */
const MAX_NESTING = 256;
const LOG_ID = /^[\w-]{1,100}$/;

/** A shipment whose signature holds, with all the work done that needs no lock. */
export interface Arrival extends Pick<Shipment, 'branch' | 'after' | 'pruned'> {
  machine: Machine;
  logId: string;
  sentAt: number;
  checkpoint: { size: number; root: string; note: string };
  records: (StoredRecord & { leaf: string; prev?: string; isValid: boolean; isWithheld?: true })[];
}

const verifiers = new LRUCache<string, Verifier>({ max: 20_000 });

export function verifierOf(auditKey: string, logId: string): Verifier {
  const name = `${auditKey} ${logId}`;
  const verifier = verifiers.get(name) ?? new Verifier(originOf(logId), decodeKey(auditKey));
  verifiers.set(name, verifier);
  return verifier;
}

/** Readers of JSON differ on which of two `logId`s counts, so a record that repeats a field could pass for another's. */
function isUnambiguous(body: string, record: object): boolean {
  const { members, depth } = outlineOf(body);
  return members === Object.keys(record).length && depth <= MAX_NESTING;
}

function examine(shipped: Shipment['records'][number], logId: string): Arrival['records'][number] {
  if ('leaf' in shipped) return { ...shipped, body: '', isValid: false, isWithheld: true };
  const { seq, body } = shipped;
  if (body.length > MAX_RECORD_BYTES)
    throw new HookgateError('too_large', `Record ${seq} is larger than ${MAX_RECORD_BYTES / 2 ** 20} MiB.`);
  const record = parseRecord(body);
  if (record && record.v > RECORD_VERSION)
    throw new HookgateError('conflict', `Record ${seq} is from a newer Hookgate. Upgrade the hub.`);
  const isValid =
    record?.seq === seq &&
    record.logId === logId &&
    body.isWellFormed() &&
    !body.includes('\n') &&
    !body.includes('\r') &&
    isUnambiguous(body, record) &&
    auditRecordSchema.safeParse(record).success &&
    !isHubEvent(record.event);
  return { seq, body, leaf: leafHash(body), prev: record?.prev, isValid };
}

export function arrivalOf(machine: Machine, shipment: Shipment): Arrival {
  const checkpoint = parseCheckpoint(shipment.checkpoint);
  const logId = checkpoint?.origin.slice(originOf('').length) ?? '';
  if (!checkpoint || !LOG_ID.test(logId) || !Number.isSafeInteger(checkpoint.size))
    throw new HookgateError('invalid_request', 'checkpoint: not a checkpoint of a Hookgate log');
  if (!verifierOf(machine.audit_key, logId).hasSigned(checkpoint))
    throw new HookgateError(
      'forbidden',
      'The checkpoint is not signed with the key that this machine enrolled.',
    );

  const { size, root } = checkpoint;
  const { branch, after, pruned, records } = shipment;
  if (records.some(({ seq }, index) => seq <= (records[index - 1]?.seq ?? after) || seq > size))
    throw new HookgateError(
      'invalid_request',
      'records: must be in order, from `after` up to the checkpoint',
    );
  return {
    machine,
    logId,
    branch,
    after,
    pruned,
    sentAt: Date.parse(shipment.sentAt),
    checkpoint: { size, root, note: shipment.checkpoint },
    records: records.map((record) => examine(record, logId)),
  };
}
