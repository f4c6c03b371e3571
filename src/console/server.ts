import type { AuditRecord } from '../audit/index.js';

/** The same console serves a gateway and a hub. */
export const IS_HUB = document.documentElement.dataset.server === 'hub';

export interface MachineName {
  id: string;
  name: string;
}

const origins = new WeakMap<AuditRecord, { place?: number; machine?: MachineName }>();

/** Keeps what a hub says of a page's records beside them, so that each is still shown exactly as it is stored. */
export function noteOrigins(page: {
  records: AuditRecord[];
  places?: number[];
  machines?: Record<string, MachineName>;
}) {
  const machines = new Map(Object.entries(page.machines ?? {}));
  for (const [index, record] of page.records.entries())
    origins.set(record, { place: page.places?.[index], machine: machines.get(record.logId) });
}

/** Where a record stands in the store. On a hub that is its order of arrival, and not its `seq`. */
export const placeOf = (record?: AuditRecord) => (record ? (origins.get(record)?.place ?? record.seq) : 0);

export const machineOf = (record?: AuditRecord) => record && origins.get(record)?.machine;

/** Takes records newest first. A hub hears of a decision from a machine later than it records its own events. */
export function oldestFirst(records: AuditRecord[]): AuditRecord[] {
  const reversed = records.toReversed();
  return IS_HUB ? reversed.sort((left, right) => Date.parse(left.time) - Date.parse(right.time)) : reversed;
}
