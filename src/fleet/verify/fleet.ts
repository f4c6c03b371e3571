import type { AuditRecord } from '../../audit/record.js';
import type { Manifest, Row } from '../hub/evidence.js';
import { LogCheck, type LogVerification } from './log.js';

const MAX_PROBLEMS = 50;
const HUB_LOG = 0;
/** These say that a machine's log is not what it was, which no copy of it can make good. */
const CONTRADICTIONS = new Set(['rewritten', 'cut-short', 'forked']);

export interface FleetVerification {
  intact: boolean;
  records: number;
  /** The first 50. */
  problems: string[];
  logs: (LogVerification & { machine: string })[];
}

export interface FleetSource {
  manifest: Manifest;
  rows(this: void, after: number, through: number): Promise<Row[]>;
  /** Gets each record as it is checked, with the log that it is stored in. */
  onRecord?(this: void, record: AuditRecord, logId: string): void;
}

/** Reads every row once, and recomputes every log from the stored text. */
export async function verifyFleet({ manifest, rows, onRecord }: FleetSource): Promise<FleetVerification> {
  const { fleet, size, last } = manifest;
  const names = new Map(fleet.machines.map(({ id, name }) => [id, name]));
  const own = { number: HUB_LOG, logId: fleet.fleetId, machineId: '', branches: [manifest.events] };
  const checks = new Map(
    [own, ...manifest.logs].map((log) => [
      log.number,
      {
        logId: log.logId,
        machine: log === own ? 'the hub' : (names.get(log.machineId) ?? ''),
        check: new LogCheck(log),
      },
    ]),
  );
  const problems: string[] = [];
  const report = (problem: string) => {
    if (problems.length < MAX_PROBLEMS) problems.push(problem);
  };

  let [place, records] = [0, 0];
  for (let page = await rows(0, last); page.length > 0;) {
    const next = rows(page.at(-1)?.place ?? last, last);
    for (const row of page) {
      if (row.place !== place + 1)
        report(`Removed from the hub: ${row.place - place - 1} before its row ${row.place}.`);
      place = row.place;
      records++;
      const log = checks.get(row.log);
      const record = log?.check.add(row);
      if (!log) report(`Row ${place} belongs to no log.`);
      else if (record) onRecord?.(record, log.logId);
    }
    page = await next;
  }
  if (place !== size) report(`The hub counted ${size} records, and its last row is ${place}.`);

  const ofRows = problems.splice(0);
  const logs = [...checks.values()].map(({ machine, check }) => ({ machine, ...check.finish() }));
  for (const log of logs) for (const problem of log.problems) report(`The log of ${log.machine}: ${problem}`);
  for (const { kind, machineId, message } of fleet.alerts)
    if (CONTRADICTIONS.has(kind))
      report(`The log of ${names.get(machineId)} has an open alert, ${kind}: ${message}`);
  ofRows.forEach(report);
  return { intact: problems.length === 0, records, problems, logs };
}
