import type { AuditRecord } from '../../audit/index.js';
import { duration } from '../format.js';
import { Badge, Text, Time } from './basics.js';
import { machineOf, placeOf } from '../server.js';

const ROW_CHARACTERS = 300;

/** What `open` holds in the URL: the call that a record belongs to, or else the record. */
export const storyKey = ({ callKey, id }: AuditRecord) => (callKey ? `call:${callKey}` : `id:${id}`);

export function RecordBadge({ record: { effect, approval, status, details } }: { record: AuditRecord }) {
  if (approval?.granted) return <Badge tone="allow">approved</Badge>;
  if (effect) return <Badge tone={effect}>{effect}</Badge>;
  if (status) return <Badge>{status === 'success' ? 'ran' : 'failed'}</Badge>;
  return details?.gap ? <Badge tone="deny">gap</Badge> : <Badge tone="info">event</Badge>;
}

export function outcomeText({ status, exitCode, durationMs }: AuditRecord): string {
  const ending = exitCode === undefined ? (status === 'success' ? 'ran' : 'failed') : `exit ${exitCode}`;
  return durationMs === undefined ? ending : `${ending} · ${duration(durationMs)}`;
}

export function rulesText({ findings = [] }: AuditRecord): string {
  return [...new Set(findings.map(({ rule }) => rule))].join(', ');
}

/** An event names its author, and one of the hub's own the machine that it is about. */
function whoText(record: AuditRecord): string {
  const { user, host, details } = record;
  const by = typeof details?.by === 'string' && `by ${details.by}`;
  return [machineOf(record)?.name ?? details?.machine, ...(by ? [by] : [user, host])]
    .filter((part) => part && typeof part === 'string')
    .join(' · ');
}

export function Subject({ record: { event, tool, hook, subject = '' } }: { record: AuditRecord }) {
  const label = event ?? (tool === 'shell' ? undefined : (tool ?? hook));
  return (
    <span class="subject mono">
      {label && (
        <span class="muted">
          <Text>{label}</Text>{' '}
        </span>
      )}
      <Text>{subject.slice(0, ROW_CHARACTERS)}</Text>
    </span>
  );
}

interface RecordListProps {
  records: AuditRecord[];
  hrefOf(this: void, record: AuditRecord): string;
  open?: string | null;
}

export function RecordList({ records, hrefOf, open }: RecordListProps) {
  return (
    <div class="records">
      {records.map((record) => (
        <a key={placeOf(record)} class="row" href={hrefOf(record)} aria-current={storyKey(record) === open}>
          <Time value={record.time} />
          <RecordBadge record={record} />
          <Subject record={record} />
          <span class="why muted">
            <Text>{record.status ? outcomeText(record) : rulesText(record)}</Text>
          </span>
          <span class="who muted">
            <Text>{whoText(record)}</Text>
          </span>
        </a>
      ))}
    </div>
  );
}
