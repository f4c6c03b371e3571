import * as z from 'zod';
import { VERSION } from '../package.js';
import { pluck } from './fields.js';
import { readRecord, GAP_EVENT, type AuditRecord, type StoredRecord } from './record.js';

const attributes = (values: Record<string, string | undefined>) =>
  Object.entries(values).flatMap(([key, stringValue]) =>
    stringValue ? { key, value: { stringValue } } : [],
  );

function severityOf({ effect, event }: AuditRecord) {
  if (event === GAP_EVENT) return { severityNumber: 17, severityText: 'ERROR' };
  return effect === 'deny'
    ? { severityNumber: 13, severityText: 'WARN' }
    : { severityNumber: 9, severityText: 'INFO' };
}

function logRecordOf(stored: StoredRecord) {
  const record = readRecord(stored);
  return {
    timeUnixNano: `${Date.parse(record.time)}000000`,
    ...severityOf(record),
    body: { stringValue: stored.body },
    attributes: attributes({
      'log.record.uid': record.id,
      'user.name': record.user,
      'session.id': record.taskId,
      'hookgate.kind': record.kind,
      'hookgate.event': record.event,
      'hookgate.host': record.host,
      'hookgate.tool': record.tool,
      'hookgate.effect': record.effect,
      'hookgate.rules': pluck(record.findings, 'rule').join(' '),
    }),
  };
}

/** An OTLP/HTTP logs request in JSON. Each body is a record's exact text, so the receiver's copy can be verified. */
export function otlpRequest(logId: string, records: StoredRecord[]): string {
  const resource = {
    attributes: attributes({
      'service.name': 'hookgate',
      'service.version': VERSION,
      'service.instance.id': logId,
    }),
  };
  const scopeLogs = [{ scope: { name: 'hookgate.audit' }, logRecords: records.map(logRecordOf) }];
  return JSON.stringify({ resourceLogs: [{ resource, scopeLogs }] });
}

const partialSuccess = z.object({ partialSuccess: z.object({ rejectedLogRecords: z.coerce.number() }) });

/** How many records a successful reply says that the receiver dropped. */
export function rejectedIn(reply: unknown): number {
  return partialSuccess.safeParse(reply).data?.partialSuccess.rejectedLogRecords ?? 0;
}
