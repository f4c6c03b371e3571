import { HookgateError, messageOf } from '../errors.js';
import { readOpening } from '../policy/break-glass.js';
import { readPolicyStatus, type PolicyStatus } from '../policy/status.js';
import { RunningGateway } from '../state/running-gateway.js';
import { openConnection, type Connection, type Machine } from './connection.js';
import { changesFile } from './file-edits.js';
import type { Host, Problem } from './host.js';
import { createProbe } from './probe.js';
import { error, hasError, reconnect, warning } from './problem.js';

export interface Diagnosis {
  /** Whether every connected host is enforcing, and there is one. */
  ok: boolean;
  gateway: { url?: string; policyRevision?: string; problems: Problem[] };
  /** Those that are installed or connected. */
  hosts: HostDiagnosis[];
}

export interface HostDiagnosis {
  name: string;
  title: string;
  status: 'enforcing' | 'failing' | 'not-connected';
  problems: Problem[];
}

export async function diagnose(machine: Machine, allHosts: readonly Host[]): Promise<Diagnosis> {
  const { connection, problems, policy = readPolicyStatus(machine.state) } = await reachGateway(machine);
  if (policy?.failure)
    problems.push(
      error(
        `The policy in ${policy.source} did not load, so revision ${policy.revision} is still in force: ${policy.failure.message}`,
        'Mend it. The gateway loads it again by itself.',
      ),
    );
  const opening = readOpening(machine.state);
  if (opening)
    problems.push(
      error(
        `Break-glass sets the policy aside until ${opening.expires}. ${opening.by} opened it: ${opening.reason}`,
        'To end it now: hookgate break-glass close',
      ),
    );
  if (policy?.mode === 'monitor')
    problems.push(
      warning(
        'The policy is in monitor mode: it records findings and stops nothing.',
        'Set `mode: enforce` in policy.yaml.',
      ),
    );
  else if (policy?.unguarded)
    problems.push(
      warning(
        `An agent can switch Hookgate off, because these rules are not enforced: ${policy.unguarded.join(', ')}.`,
        'Take them out of `rules` in policy.yaml.',
      ),
    );

  const hosts: HostDiagnosis[] = [];
  for (const host of allHosts) {
    const found = await examine(host, machine, connection);
    if (found) hosts.push({ name: host.name, title: host.title, ...found });
  }
  if (hosts.every(({ status }) => status === 'not-connected'))
    problems.push(error('No agent host is connected.', 'Run: hookgate connect'));
  return {
    ok: !hasError(problems) && hosts.every(({ status }) => status !== 'failing'),
    gateway: { url: connection?.url, policyRevision: policy?.revision, problems },
    hosts,
  };
}

async function reachGateway(
  machine: Machine,
): Promise<{ connection?: Connection; policy?: PolicyStatus; problems: Problem[] }> {
  let answers = false;
  try {
    const gateway = new RunningGateway(machine.state);
    await gateway.request('agent', '/healthz');
    answers = true;
    await gateway.request('agent', '/readyz');
    const { policy } = await gateway.request<{ policy?: PolicyStatus }>('agent', '/v1/caller');
    return { connection: await openConnection(machine), policy, problems: [] };
  } catch (cause) {
    if (machine.state.sharedDirectory)
      return { problems: [error(messageOf(cause), "Tell the shared gateway's administrator.")] };
    const problem = answers
      ? error(
          `The gateway is not ready: ${messageOf(cause)}`,
          "Remove the cause. The gateway's log has the details.",
        )
      : error(messageOf(cause), 'To keep it running: hookgate service install');
    return { problems: [problem] };
  }
}

async function examine(
  host: Host,
  machine: Machine,
  connection: Connection | undefined,
): Promise<Pick<HostDiagnosis, 'status' | 'problems'> | undefined> {
  const fix = reconnect(host.name);
  const problems: Problem[] = [];
  try {
    if (!host.isConnected(machine)) {
      const problem = warning('It is installed, and its calls are not judged.', fix);
      return host.isInstalled(machine) ? { status: 'not-connected', problems: [problem] } : undefined;
    }
    if (!connection)
      return {
        status: 'failing',
        problems: [
          error(
            'Its calls are refused while the gateway is not ready.',
            `Mend that, or run: hookgate disconnect ${host.name}`,
          ),
        ],
      };

    const call = createProbe();
    const refusal = await host.probe(machine, call);
    if (refusal === undefined)
      problems.push(error('A probe that should have been refused was let through.', fix));
    else if (!refusal.includes(call.expected))
      problems.push(
        error(
          `A probe was not judged by the gateway at ${connection.url}, so every call is refused or its result withheld: ${refusal}`,
          fix,
        ),
      );
    problems.push(...(await host.problems(connection)));

    const stale = hasError(problems) ? [] : (await host.connect(connection)).edits.filter(changesFile);
    if (stale.length > 0)
      problems.push(warning(`Out of date or edited: ${stale.map(({ path }) => path).join(', ')}.`, fix));
  } catch (cause) {
    if (!(cause instanceof HookgateError)) throw cause;
    problems.push(error(cause.message, fix));
  }
  return { status: hasError(problems) ? 'failing' : 'enforcing', problems };
}
