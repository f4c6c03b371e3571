import type { Fleet, FleetMachine } from '../../fleet/hub/overview.js';
import type { Release, ReleaseList, Ring } from '../../fleet/protocol.js';
import { count, plural } from '../format.js';
import { usePolled } from '../hooks.js';
import { useFleet } from '../live.js';
import { pageUrl } from '../location.js';
import { Badge, Empty, Fields, Panel, Text, Time, When } from '../parts/basics.js';

const REFRESH_MS = 5000;
const SHOWN = 200;
const RINGS: Ring[] = ['canary', 'all'];

/** One that has left still shows the last release that it reported. */
const isInFleet = ({ status, left }: FleetMachine) => status === 'active' && !left;

function RingPanel({ ring, fleet }: { ring: Ring; fleet: Fleet }) {
  const release = fleet.rings[ring];
  const machines = fleet.machines.filter((machine) => machine.ring === ring && isInFleet(machine));
  const stale = machines.filter(({ marks }) => marks.includes('stale')).length;
  const refusing = machines.filter(({ refusal }) => refusal).length;
  const link = (mark: string | undefined, text: string) => (
    <a href={pageUrl('fleet', { ring, mark })}>{text}</a>
  );
  return (
    <Panel title={`Ring ${ring}`} aside={link(undefined, plural(machines.length, 'machine'))}>
      <div class="body">
        <Fields
          entries={{
            Release: release ? `${release.serial} · ${release.revision}` : 'none yet',
            'Running it': release && `${count(machines.length - stale)} of ${count(machines.length)}`,
            Stale: stale > 0 && link('stale', plural(stale, 'machine')),
            Refusing: refusing > 0 && plural(refusing, 'machine'),
          }}
        />
      </div>
    </Panel>
  );
}

function Entry({ release, fleet }: { release: Release; fleet?: Fleet }) {
  const { serial, ring, revision, rollbackTo, comment, publishedBy, publishedAt } = release;
  const running = fleet?.machines.filter((each) => isInFleet(each) && each.release?.serial === serial).length;
  return (
    <li>
      <header>
        <strong>Release {serial}</strong>
        <span class="mono">
          <Text>{revision}</Text>
        </span>
        <Badge tone={ring === 'canary' ? 'info' : 'pass'}>to {ring}</Badge>
        {rollbackTo && <Badge tone="ask">rolls back to {rollbackTo}</Badge>}
        {running ? <Badge tone="allow">on {plural(running, 'machine')}</Badge> : null}
        <span class="muted">
          <Text>{publishedBy}</Text> · <Time value={publishedAt} />
        </span>
      </header>
      {comment && (
        <p class="muted">
          <Text>{comment}</Text>
        </p>
      )}
    </li>
  );
}

/** A hub's policy page. */
export function Releases() {
  const loaded = usePolled<ReleaseList>('/v1/fleet/releases', REFRESH_MS);
  const { data: fleet } = useFleet();
  return (
    <>
      <div class="heading">
        <h1>Policy</h1>
      </div>
      <div class="columns">{fleet && RINGS.map((ring) => <RingPanel ring={ring} fleet={fleet} />)}</div>
      <When loaded={loaded}>
        {({ releases }) => (
          <Panel
            title="Releases"
            aside={
              <span class="muted">
                {releases.length > SHOWN && `the latest ${SHOWN} of `}
                {count(releases.length)}
              </span>
            }
          >
            {releases.length === 0 && (
              <Empty title="Nothing has been released">
                Sign and release a policy with <code>hookgate policy publish</code>.
              </Empty>
            )}
            <ul class="entries">
              {releases.slice(0, SHOWN).map((release) => (
                <Entry key={release.serial} release={release} fleet={fleet} />
              ))}
            </ul>
          </Panel>
        )}
      </When>
    </>
  );
}
