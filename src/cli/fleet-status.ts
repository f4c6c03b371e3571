import { HookgateError } from '../errors.js';
import type { HostReport } from '../fleet/sidecar/host-reports.js';
import { releaseProblem, type FleetStatus } from '../fleet/sidecar/parts.js';
import type { Machine } from '../hosts/connection.js';
import type { Problem } from '../hosts/host.js';
import { RunningGateway } from '../state/running-gateway.js';

const ENROL_AGAIN =
  'Once `hookgate policy key FILE` has given the hub a key, run `hookgate enroll` here with a new invite.';

export function describeRelease(fleet: FleetStatus): string {
  const { release, auditOnly } = fleet;
  if (auditOnly)
    return `It is enrolled for audit only, because its invite had no policy key, and will enforce no published policy. ${ENROL_AGAIN}`;
  const inForce = release
    ? `Release ${release.serial} (${release.revision}) of the fleet's policy is in force.`
    : "No release of the fleet's policy is in force.";
  const why = releaseProblem(fleet) ?? (release ? '' : 'The hub has none for this ring yet.');
  return `${inForce} ${why}`.trimEnd();
}

export function describeFleet(fleet: FleetStatus): string {
  const { hub, machineId, ring, lastContact = 'none since the start', backlog } = fleet;
  return `Fleet: machine ${machineId} of ${hub}, in the ring "${ring}". Last contact: ${lastContact}. Records to ship: ${backlog}. ${describeRelease(fleet)}`;
}

export function unshippedWarning({ backlog, problem = 'Time ran out.' }: FleetStatus): string {
  return `${backlog} ${backlog === 1 ? 'record has' : 'records have'} not reached the hub. ${problem}`;
}

export function fleetProblems(fleet: FleetStatus): Problem[] {
  const { problem, shutOut, refusal } = fleet;
  const problems: Problem[] = [];
  if (problem)
    problems.push({
      level: shutOut ? 'error' : 'warning',
      problem,
      fix: `${shutOut ? "Ask the fleet's administrator." : 'The gateway keeps trying.'} Until then it enforces the policy that it has, and keeps its records.`,
    });
  if (refusal)
    problems.push({ level: 'error', problem: refusal.reason, fix: "Tell the fleet's administrator." });
  if (fleet.auditOnly && fleet.due !== undefined)
    problems.push({
      level: 'warning',
      problem: `The fleet has release ${fleet.due}, which this machine does not enforce.`,
      fix: 'Run `hookgate enroll` with a new invite.',
    });
  return problems;
}

/** Tells the gateway how this account's hosts stand, and learns how the machine stands with its fleet. */
export async function reportHosts(
  { state, home }: Machine,
  source: HostReport['source'],
  found: HostReport['hosts'],
): Promise<FleetStatus | undefined> {
  const hosts = found.map(({ name, status, problems }) => ({
    name,
    status,
    problems: problems.slice(0, 50).map(({ level, problem }) => ({ level, problem: problem.slice(0, 2000) })),
  }));
  try {
    const report: HostReport = { source, home, hosts };
    return (
      await new RunningGateway(state).request<{ fleet?: FleetStatus }>('agent', '/v1/sidecar/hosts', report)
    ).fleet;
  } catch (error) {
    // `disconnect` works without a gateway, and `doctor` has said why there is none.
    if (error instanceof HookgateError) return undefined;
    throw error;
  }
}
