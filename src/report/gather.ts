import { hostname } from 'node:os';
import { parseCheckpoint } from '../audit/checkpoint.js';
import { openAuditReader } from '../audit/reader.js';
import { parseRecord, type AuditRecord } from '../audit/record.js';
import { verifierIn, verifyDatabase } from '../audit/verify/database.js';
import type { Manifest } from '../fleet/hub/evidence.js';
import { verifyFleet, type FleetSource, type FleetVerification } from '../fleet/verify/fleet.js';
import { VERSION } from '../package.js';
import type { ListedException } from '../policy/exceptions.js';
import type { StateDirectory } from '../state/directory.js';
import { listed, MAX_MACHINES, type Coverage, type Period, type Report } from './report.js';
import { Tally, type Owner } from './tally.js';

type Progress = (records: number) => void;

interface Gathered {
  source: Report['source'];
  tally: Tally;
  coverage: Coverage[];
  exceptions: (ListedException & { policy: string })[];
  openAlerts: Report['gaps']['openAlerts']['items'];
  verification: FleetVerification & Pick<Report['verification'], 'policyKey' | 'releases'>;
}

/** A record that was tampered with can have any shape. Verification reports it, and the rest is still counted. */
function counter(tally: Tally, onProgress: Progress) {
  let records = 0;
  return (record: AuditRecord, owner: Owner) => {
    if (++records % 1024 === 0) onProgress(records);
    try {
      tally.add(record, owner);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
    }
  };
}

function assemble(
  period: Period,
  { source, tally, coverage, exceptions, openAlerts, verification }: Gathered,
): Report {
  const { lists } = tally;
  for (const { items } of Object.values(lists)) items.sort((a, b) => a.time.localeCompare(b.time));
  const signed = verification.logs.filter(({ key }) => key);
  const proven = signed.reduce((sum, log) => sum + log.proven, 0);
  const marked = coverage.filter(({ now }) => now?.marks.length);
  return {
    v: 1,
    generatedAt: new Date().toISOString(),
    hookgate: VERSION,
    source,
    period,
    totals: tally.totals,
    coverage: listed(coverage, MAX_MACHINES),
    policyChanges: lists.policyChanges,
    localPolicyChanges: lists.localPolicyChanges,
    administration: lists.administration,
    enrolments: lists.enrolments,
    exceptions: {
      inForce: listed(exceptions.filter(({ expiresAt }) => expiresAt > period.since)),
      used: lists.exceptionsUsed,
      monitored: listed(tally.monitored.list()),
    },
    approvals: { counts: tally.approvals.list(), decisions: lists.approvals },
    denials: { byRule: listed(tally.deniedByRule.list()), calls: lists.denials },
    gaps: {
      machines: listed(marked.map(({ machine, machineId, now }) => ({ machine, machineId, now }))),
      openAlerts: listed(openAlerts),
      alerts: lists.alerts,
      enforcement: lists.enforcement,
      breakGlass: lists.breakGlass,
      breakGlassCalls: lists.breakGlassCalls,
      other: lists.other,
    },
    verification: {
      ...verification,
      proven,
      unproven: signed.reduce((sum, log) => sum + log.records, 0) - proven,
      absent: signed.reduce((sum, log) => sum + log.absent, 0),
      logs: listed(verification.logs, MAX_MACHINES),
    },
  };
}

/** Those of the period, and the one that each ring had at its start. */
function releasesInForce({ releases }: Manifest, { since, until }: Period): Manifest['releases'] {
  const earlier = releases.filter(({ publishedAt }) => publishedAt < since);
  const atStart = [earlier[0], earlier.find(({ ring }) => ring === 'all')];
  return releases.filter(
    (each) => atStart.includes(each) || (each.publishedAt >= since && each.publishedAt < until),
  );
}

/** Machines choose their own names, so those that share one get their id as well. */
function withDistinctNames(manifest: Manifest): Manifest {
  const uses = new Map<string, number>();
  for (const { name } of manifest.fleet.machines) uses.set(name, (uses.get(name) ?? 0) + 1);
  const machines = manifest.fleet.machines.map((machine) =>
    uses.get(machine.name) === 1
      ? machine
      : { ...machine, name: `${machine.name} (${machine.id.slice(0, 8)})` },
  );
  return { ...manifest, fleet: { ...manifest.fleet, machines } };
}

/** Of each release, and once for the releases that share one. */
function exceptionsOf(releases: Manifest['releases']): Gathered['exceptions'] {
  const found = new Map<string, Gathered['exceptions'][number]>();
  for (const { serial, exceptions = [] } of releases.toReversed())
    for (const exception of exceptions) {
      const key = JSON.stringify(exception);
      const before = found.get(key)?.policy;
      found.set(key, { ...exception, policy: before ? `${before}, ${serial}` : `fleet release ${serial}` });
    }
  return [...found.values()];
}

/** What is counted is the very text that is verified, in one pass. */
export async function reportOfHub(
  source: FleetSource,
  period: Period,
  onProgress: Progress,
): Promise<Report> {
  const manifest = withDistinctNames(source.manifest);
  const { fleet, logs, policyKey } = manifest;
  const machines = new Map(fleet.machines.map((machine) => [machine.id, machine]));
  const owners = new Map(
    logs.map(({ logId, machineId: id }) => [logId, { id, name: machines.get(id)?.name ?? id }]),
  );
  const tally = new Tally(period, machines);
  const count = counter(tally, onProgress);
  const verification = await verifyFleet({
    ...source,
    manifest,
    onRecord: (record, logId) => count(record, owners.get(logId) ?? { name: 'the hub' }),
  });

  const coverage = fleet.machines.flatMap(({ id, name, user, enrolledAt, ...machine }): Coverage[] => {
    const { status, marks, ring, release, auditOnly, hosts, lastContact, backlog } = machine;
    const activity = tally.coverageOf(id);
    const wasThere = enrolledAt < period.until && (status === 'active' || lastContact >= period.since);
    if (!wasThere && !activity.firstRecord) return [];
    const users = activity.users.length > 0 ? activity.users : [user];
    const now = { status, marks, ring, release, auditOnly, hosts, lastContact, backlog };
    return [{ machine: name, machineId: id, ...activity, users, now }];
  });
  const covered = new Set(coverage.map(({ machineId }) => machineId));
  const rank = ({ logId, problems }: FleetVerification['logs'][number]) =>
    problems.length > 0 ? 0 : !owners.has(logId) || covered.has(owners.get(logId)?.id) ? 1 : 2;
  verification.logs.sort((a, b) => rank(a) - rank(b));

  const releases = releasesInForce(manifest, period);
  const ofMachines = coverage.flatMap(({ machine, machineId = '' }) =>
    tally.exceptionsOf(machineId).map((exception) => ({ ...exception, policy: `local to ${machine}` })),
  );
  return assemble(period, {
    source: { kind: 'hub', id: fleet.fleetId },
    tally,
    coverage,
    exceptions: [...exceptionsOf(releases), ...ofMachines],
    openAlerts: fleet.alerts.map(({ raisedAt, machineId, kind, message }) => ({
      raisedAt,
      machine: machines.get(machineId)?.name ?? machineId,
      kind,
      message,
    })),
    verification: {
      ...verification,
      policyKey,
      releases: listed(releases.map(({ serial, note }) => ({ serial, note }))),
    },
  });
}

/** Works whether or not a gateway is running. */
export async function reportOfGateway(
  state: StateDirectory,
  period: Period,
  onProgress: Progress,
): Promise<Report> {
  const tally = new Tally(period);
  const count = counter(tally, onProgress);
  const owner = { id: 'own', name: hostname() };
  async function read() {
    const reader = await openAuditReader(state);
    try {
      const head = await reader.head();
      for await (const batch of reader.batches({ through: head.last }))
        for (const record of batch.flatMap(({ body }) => parseRecord(body) ?? [])) count(record, owner);
      return head;
    } finally {
      await reader.close();
    }
  }
  let failure: unknown;
  const head = await read().catch((error: unknown) => void (failure = error));
  const given = head && parseCheckpoint(head.checkpoint);
  // The checkpoint that the report shows is checked too, although the log may have grown since.
  const result = await verifyDatabase(state, { checkpoints: given ? [given] : [], onProgress });
  if (!head && result.intact) throw failure;

  const { intact, problems, records, coveredThrough, prunedThrough, logId = head?.logId ?? '' } = result;
  const log = {
    machine: owner.name,
    logId,
    key: verifierIn(state, logId)?.text,
    checkpoints: head ? [head.checkpoint] : [],
    records,
    proven: Math.max(0, coveredThrough - prunedThrough),
    absent: prunedThrough,
    problems,
  };
  return assemble(period, {
    source: { kind: 'gateway', id: logId },
    tally,
    coverage: [{ machine: owner.name, ...tally.coverageOf(owner.id) }],
    exceptions: tally.exceptionsOf(owner.id).map((exception) => ({ ...exception, policy: 'local' })),
    openAlerts: [],
    verification: { intact, problems, records, logs: [log] },
  });
}
