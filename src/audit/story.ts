import type { AuditRecord } from './record.js';

// The console bundles this file, so it imports only types.

/** The records of one call, or one record that belongs to no call. */
export interface Story {
  /** Oldest first. */
  records: [AuditRecord, ...AuditRecord[]];
  /** The verdict that counted. */
  decision?: AuditRecord;
  /** One outcome, although a shell call can have a record from each of two after hooks. */
  outcome?: AuditRecord;
  gaps: AuditRecord[];
}

export const storyKey = (record: AuditRecord) => record.callKey ?? record.id;

function storyOf(records: Story['records']): Story {
  const decisions = records.filter(({ kind }) => kind === 'decision');
  const outcomes = records.filter(({ kind }) => kind === 'outcome');
  return {
    records,
    decision:
      decisions.findLast(({ effect }) => effect === 'deny') ??
      decisions.findLast(({ effect, findings }) => effect !== 'pass' || findings?.length) ??
      decisions.at(-1),
    outcome: outcomes.findLast(({ exitCode }) => exitCode !== undefined) ?? outcomes.at(-1),
    gaps: records.filter(({ details }) => details?.gap),
  };
}

/** Takes the records oldest first. On a hub that is not the order of `seq`, which each log counts for itself. */
export function storiesOf(records: AuditRecord[]): Story[] {
  const groups = new Map<string, Story['records']>();
  for (const record of records) {
    const group = groups.get(storyKey(record));
    if (group) group.push(record);
    else groups.set(storyKey(record), [record]);
  }
  return [...groups.values()].map(storyOf);
}
