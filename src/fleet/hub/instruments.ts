import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { RINGS } from '../protocol.js';
import { pendingApprovals } from './approvals.js';
import { ALERT_KINDS } from './branch.js';
import { hubRow, type HubDatabase } from './database.js';
import { fleetOverview, MACHINE_STATUSES, MARKS } from './overview.js';
import { indexedRecords } from './store.js';

export type HubInstruments = ReturnType<typeof createHubInstruments>;

/** `hookgate_hub_*` is about this replica. `hookgate_fleet_*` is read from the database, and so the same on all. */
export function createHubInstruments(db: HubDatabase, isForwarding: boolean) {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry, prefix: 'hookgate_' });
  const metric = (name: string, help: string, ...labelNames: string[]) => ({
    name: `hookgate_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

  // A scrape collects all gauges at once, and they share one reading.
  let reading: Promise<void> | undefined;
  const collect = () => (reading ??= readFleet().finally(() => (reading = undefined)));
  const gauge = (name: string, help: string, ...labels: string[]) =>
    new Gauge({ ...metric(name, help, ...labels), collect });

  const databaseUp = gauge('hub_database_up', '1 while this replica reaches the database.');
  const machines = gauge('fleet_machines', 'Machines, without those that expired over a day ago.', 'status');
  const marked = gauge('fleet_machines_marked', 'Machines that need attention.', 'mark');
  const alerts = gauge('fleet_alerts_open', 'Alerts that no one has acknowledged.', 'kind');
  const release = gauge('fleet_release_serial', 'The release of each ring, or 0.', 'ring');
  const backlog = gauge('fleet_backlog_records', 'Records that active machines have yet to ship.');
  const approvals = gauge('fleet_approvals_pending', "Calls that wait for the hub's administrators.");
  const records = gauge('fleet_records', 'Records that the hub holds.');
  const unindexed = gauge('fleet_unindexed_records', 'Records that a search has to read one by one.');
  const forwardLag = gauge('fleet_forward_lag_records', 'Records that are still to be forwarded.');

  async function readFleet(): Promise<void> {
    const read = await Promise.all([
      fleetOverview(db),
      hubRow(db),
      indexedRecords(db),
      pendingApprovals(db),
    ]).catch(() => undefined);
    databaseUp.set(read ? 1 : 0);
    if (!read) return;
    const [fleet, { size, forwarded }, indexed, pending] = read;
    approvals.set(pending);
    const withStatus = (status: string) => fleet.machines.filter((machine) => machine.status === status);
    for (const status of MACHINE_STATUSES) machines.set({ status }, withStatus(status).length);
    for (const mark of MARKS)
      marked.set({ mark }, fleet.machines.filter(({ marks }) => marks.includes(mark)).length);
    for (const kind of ALERT_KINDS)
      alerts.set({ kind }, fleet.alerts.filter((alert) => alert.kind === kind).length);
    for (const ring of RINGS) release.set({ ring }, fleet.rings[ring]?.serial ?? 0);
    backlog.set(withStatus('active').reduce((sum, machine) => sum + machine.backlog, 0));
    records.set(size);
    unindexed.set(Math.max(0, size - indexed));
    forwardLag.set(isForwarding ? size - forwarded : 0);
  }

  return {
    registry,
    requestErrors: new Counter(metric('request_errors_total', 'Requests answered with an error.', 'code')),
    ingested: new Counter(metric('hub_ingested_records_total', 'Records that this replica stored.')),
    ingestSeconds: new Histogram(
      metric('hub_ingest_duration_seconds', 'Time to check and commit a shipment.'),
    ),
    forwardFailures: new Counter(metric('hub_forward_failures_total', 'Deliveries that failed.')),
  };
}
