import { useState } from 'preact/hooks';
import type { Alert } from '../../fleet/hub/alerts.js';
import type { Fleet as FleetState, FleetMachine } from '../../fleet/hub/overview.js';
import { request } from '../api.js';
import { count, plural } from '../format.js';
import { useAction, useKeys } from '../hooks.js';
import { useFleet, type Live } from '../live.js';
import { navigate, pageUrl } from '../location.js';
import { Badge, Empty, Notice, Panel, Text, Tile, Time, When } from '../parts/basics.js';
import { Hosts, MachineDetail, MachineLink, Marks, MARKS, releaseText } from '../parts/machine.js';

const ROWS_AT_ONCE = 100;
const ALERTS_AT_ONCE = 5;

const MARK_NAMES = Object.keys(MARKS) as (keyof typeof MARKS)[];

/** The first `step` items, and a button for more: thousands of rows would slow every refresh. */
function useFirst<Item>(items: Item[], step: number) {
  const [limit, setLimit] = useState(step);
  const more = items.length > limit && (
    <button class="more" onClick={() => setLimit(limit + ROWS_AT_ONCE)}>
      Show more ({count(items.length - limit)} left)
    </button>
  );
  return [items.slice(0, limit), more] as const;
}

function OpenAlert({ alert, name = '', readOnly }: { alert: Alert; name?: string; readOnly?: boolean }) {
  const { isBusy, error, run } = useAction();
  const [isDone, setDone] = useState(false);
  const acknowledge = () =>
    run(() => request(`/v1/fleet/alerts/${alert.id}/acknowledge`, { body: {} }).then(() => setDone(true)));
  return (
    <li>
      <header>
        <Badge tone="deny">{alert.kind}</Badge>
        <MachineLink id={alert.machineId} name={name} />
        <Text>{alert.message}</Text>
        <span class="muted">
          <Time value={alert.raisedAt} ago />{' '}
          {!readOnly && (
            <button class="small" disabled={isBusy || isDone} onClick={acknowledge}>
              {isDone ? 'Acknowledged' : 'Acknowledge'}
            </button>
          )}
        </span>
      </header>
      <Notice text={error} />
    </li>
  );
}

function Alerts({ alerts, machines, readOnly }: FleetState & { readOnly?: boolean }) {
  const [shown, more] = useFirst(alerts.toReversed(), ALERTS_AT_ONCE);
  if (alerts.length === 0) return null;
  const names = new Map(machines.map(({ id, name }) => [id, name]));
  return (
    <Panel title="Open alerts" aside={<span class="muted">{count(alerts.length)}</span>}>
      <ul class="entries">
        {shown.map((alert) => (
          <OpenAlert key={alert.id} alert={alert} name={names.get(alert.machineId)} readOnly={readOnly} />
        ))}
      </ul>
      {more}
    </Panel>
  );
}

const wordsOf = ({ id, name, user, ring, status, release, hosts }: FleetMachine) =>
  [id, name, user, ring, status, release?.revision, ...hosts.map((host) => host.name)]
    .join('\n')
    .toLowerCase();

function urgency({ marks, status }: FleetMachine): number {
  const worst = MARK_NAMES.findIndex((mark) => marks.includes(mark));
  return worst >= 0 ? worst : MARK_NAMES.length + Number(status !== 'active');
}

function Machines({ machines, query }: { machines: FleetMachine[]; query: URLSearchParams }) {
  const [find, mark] = [query.get('find') ?? '', query.get('mark')];
  const words = find.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = machines
    .filter(({ ring }) => ring === (query.get('ring') ?? ring))
    .filter((machine) => !mark || machine.marks.some((each) => each === mark))
    .filter((machine) => words.every((word) => wordsOf(machine).includes(word)))
    .sort((left, right) => urgency(left) - urgency(right));
  const [shown, more] = useFirst(matching, ROWS_AT_ONCE);
  return (
    <section class="panel machines" aria-label="Machines">
      <header>
        <h2>
          <Text>
            {[
              plural(matching.length, 'machine'),
              mark && `marked ${mark}`,
              query.has('ring') && `in ring ${query.get('ring')}`,
            ]
              .filter(Boolean)
              .join(' ')}
          </Text>
        </h2>
        <input
          type="search"
          aria-label="Find a machine"
          placeholder="Name, user, host or ring"
          value={find}
          onInput={({ currentTarget }) =>
            navigate(pageUrl('fleet', { find: currentTarget.value }, query), { replace: true })
          }
        />
      </header>
      {machines.length === 0 ? (
        <Empty title="No machine is enrolled">
          Make an invite with <code>hookgate hub invite</code>, and run <code>hookgate enroll</code> on each.
        </Empty>
      ) : (
        matching.length === 0 && <Empty title="No machine matches" />
      )}
      <div class="queue">
        {shown.length > 0 && (
          <div class="row muted" aria-hidden="true">
            {['Machine', 'Marks', 'User', 'Hosts', 'Ring', 'Release', 'Contact', 'Backlog'].map((title) => (
              <span>{title}</span>
            ))}
          </div>
        )}
        {shown.map((machine) => (
          <a
            key={machine.id}
            class="row"
            href={pageUrl('fleet', { open: machine.id }, query)}
            aria-current={machine.id === query.get('open')}
          >
            <span>
              <strong>
                <Text>{machine.name}</Text>
              </strong>
              {shown.some((other) => other !== machine && other.name === machine.name) && (
                <span class="muted mono"> {machine.id.slice(0, 8)}</span>
              )}
            </span>
            <Marks {...machine} />
            <Text>{machine.user}</Text>
            <Hosts {...machine} />
            <span class="muted">{machine.ring}</span>
            <span class="mono">
              <Text>{releaseText(machine)}</Text>
            </span>
            <Time value={machine.lastContact} ago />
            <span class={machine.backlog > 0 ? undefined : 'muted'}>{count(machine.backlog)}</span>
          </a>
        ))}
      </div>
      {more}
    </section>
  );
}

function Whole({ fleet, query, status }: Live & { fleet: FleetState }) {
  const { machines } = fleet;
  const open = machines.find(({ id }) => id === query.get('open'));
  const closeUrl = pageUrl('fleet', { open: undefined }, query);
  useKeys({ Escape: () => navigate(closeUrl) });
  const active = machines.filter((machine) => machine.status === 'active');
  return (
    <>
      <div class="tiles">
        <Tile
          label="Active machines"
          value={active.length}
          note={`${count(active.filter(({ marks }) => marks.length === 0).length)} need no attention`}
          href={pageUrl('fleet')}
        />
        {MARK_NAMES.map((mark) => (
          <Tile
            label={mark}
            tone={MARKS[mark].tone}
            value={machines.filter(({ marks }) => marks.includes(mark)).length}
            note={MARKS[mark].meaning}
            href={pageUrl('fleet', { mark })}
          />
        ))}
      </div>
      <Alerts {...fleet} readOnly={status.readOnly} />
      <div class={query.has('open') ? 'split story' : undefined}>
        <Machines machines={machines} query={query} />
        {query.has('open') && (
          <Panel title="Machine" aside={<a href={closeUrl}>Close</a>}>
            {open ? (
              <MachineDetail {...open} />
            ) : (
              <Empty title="This machine expired over a day ago, or is unknown" />
            )}
          </Panel>
        )}
      </div>
    </>
  );
}

export function Fleet(live: Live) {
  const loaded = useFleet();
  return (
    <>
      <div class="heading">
        <h1>Fleet</h1>
      </div>
      <When loaded={loaded}>{(fleet) => <Whole {...live} fleet={fleet} />}</When>
    </>
  );
}
