import type { FleetMachine } from '../../fleet/hub/overview.js';
import { count } from '../format.js';
import { pageUrl } from '../location.js';
import type { MachineName } from '../server.js';
import { Badge, Fields, Notice, Text, Time, type Tone } from './basics.js';

export const MARKS = {
  alert: { tone: 'deny', meaning: 'its log has an open alert' },
  left: { tone: 'deny', meaning: 'its user ran unenroll' },
  unhooked: { tone: 'deny', meaning: 'no host, or one not enforcing' },
  stale: { tone: 'ask', meaning: "not on its ring's release" },
  silent: { tone: 'ask', meaning: 'no contact for 5 minutes' },
} satisfies Record<FleetMachine['marks'][number], { tone: Tone; meaning: string }>;

const EVIDENCE = {
  doctor: 'Checked by doctor',
  connect: 'As connect or disconnect left it',
  settings: 'By its settings alone',
  calls: 'Not checked by doctor. Its last call came',
};

const hostTone = (status: string): Tone => (status === 'enforcing' ? 'allow' : 'deny');

export function MachineLink({ id, name }: MachineName) {
  return (
    <a href={pageUrl('fleet', { open: id })}>
      <Text>{name}</Text>
    </a>
  );
}

export function Marks({ marks, status }: FleetMachine) {
  return (
    <span class="badges">
      {status !== 'active' && <Badge>{status}</Badge>}
      {marks.map((mark) => (
        <Badge tone={MARKS[mark].tone}>{mark}</Badge>
      ))}
    </span>
  );
}

export function Hosts({ hosts }: FleetMachine) {
  if (hosts.length === 0) return <span class="muted">no host</span>;
  return (
    <span class="badges">
      {hosts.map(({ name, status }) => (
        <span class={`dot ${hostTone(status)}`} title={status}>
          <Text>{status === 'enforcing' ? name : `${name} ${status}`}</Text>
        </span>
      ))}
    </span>
  );
}

export const releaseText = ({ release, auditOnly }: FleetMachine) =>
  release ? `${release.serial} · ${release.revision}` : auditOnly ? 'audit only' : 'none';

export function MachineDetail(machine: FleetMachine) {
  const { id, name, user, ring, hosts, refusal, version, platform } = machine;
  return (
    <div class="body">
      <h3 class="name">
        <Text>{name}</Text>
      </h3>
      <Marks {...machine} />
      <Notice tone="ask" title="It refused a release." text={refusal?.reason} />
      <Fields
        entries={{
          User: user,
          Ring: ring,
          Release: releaseText(machine),
          'Local policy': machine.localRevision,
          'Last contact': <Time value={machine.lastContact} ago />,
          Backlog: count(machine.backlog),
          Hookgate: version && `${version} on ${platform}`,
          Enrolled: <Time value={machine.enrolledAt} />,
          Id: id,
          Audit: <a href={pageUrl('activity', { machine: id })}>Its records</a>,
        }}
      />
      <h3>Hosts, as the machine reports them</h3>
      {hosts.length === 0 && <p class="muted">It has reported none.</p>}
      <ul class="facts hosts">
        {hosts.map((host) => (
          <li>
            <Badge tone={hostTone(host.status)}>{host.status}</Badge>
            <div>
              <Text>{host.name}</Text>
              {host.source && (
                <p class="muted">
                  {EVIDENCE[host.source]} {host.asOf && <Time value={host.asOf} ago />}
                </p>
              )}
              {host.problems.map(({ level, problem }) => (
                <p class={level === 'error' ? 'deny' : 'muted'}>
                  <Text>{problem}</Text>
                </p>
              ))}
            </div>
          </li>
        ))}
      </ul>
    </div>
  );
}
