import type { Summary } from '../../server/routes/overview.js';
import { count, plural, sum } from '../format.js';
import { usePolled } from '../hooks.js';
import { useFleet, useRecords, type Live } from '../live.js';
import { navigate, pageUrl, type Parameters } from '../location.js';
import { Badge, Empty, Fields, Panel, Text, Tile, Time, When } from '../parts/basics.js';
import { BarChart } from '../parts/chart.js';
import { RecordList, storyKey } from '../parts/records.js';
import { Verification } from '../parts/verification.js';
import { IS_HUB } from '../server.js';

const REFRESH_MS = 5000;
const SHOWN = 8;
const RANGES = new Map([
  ['1h', 'bucket=1m&buckets=60'],
  ['24h', 'bucket=30m&buckets=48'],
  ['7d', 'bucket=4h&buckets=42'],
  ['30d', 'bucket=1d&buckets=30'],
]);

function Ranking({
  rows,
}: {
  rows: { name: string; href: string; verdicts: number; denied: number; lastSeen?: string }[];
}) {
  const share = (part: number) => ({ width: `${(100 * part) / (rows[0]?.verdicts ?? 1)}%` });
  return (
    <div class="ranking">
      {rows.slice(0, SHOWN).map(({ name, href, verdicts, denied, lastSeen }) => (
        <a class="row" href={href} title={`${count(denied)} of ${count(verdicts)} refused`}>
          <span class="mono">
            <Text>{name}</Text>
          </span>
          {lastSeen ? (
            <Time value={lastSeen} ago />
          ) : (
            <span class="meter">
              <i class="denied" style={share(denied)} />
              <i style={share(verdicts - denied)} />
            </span>
          )}
          <b>{count(verdicts)}</b>
        </a>
      ))}
    </div>
  );
}

function FleetHealth() {
  const { data: fleet } = useFleet();
  const active = fleet?.machines.filter(({ status }) => status === 'active').length ?? 0;
  const marked = fleet?.machines.filter(({ marks }) => marks.length > 0).length ?? 0;
  const release = fleet?.rings.all;
  return (
    <Panel title="Fleet and logs">
      <div class="body">
        <Fields
          entries={{
            Machines: fleet && (
              <a href={pageUrl('fleet')}>
                {count(active)} active, {count(marked)} marked
              </a>
            ),
            Alerts: fleet?.alerts[0] && (
              <Badge tone="deny">{plural(fleet.alerts.length, 'open alert')}</Badge>
            ),
            Policy: fleet && (
              <a class="mono" href={pageUrl('policy')}>
                <Text>{release ? `${release.serial} · ${release.revision}` : 'no release to all'}</Text>
              </a>
            ),
            'Audit logs': <Verification />,
          }}
        />
      </div>
    </Panel>
  );
}

function Health(policy: NonNullable<Live['status']['policy']>) {
  return (
    <Panel title="Policy and log">
      <div class="body">
        <Fields
          entries={{
            Policy: (
              <a class="mono" href={pageUrl('policy')}>
                {policy.revision}
              </a>
            ),
            Mode: <Badge tone={policy.mode === 'enforce' ? 'allow' : 'ask'}>{policy.mode}</Badge>,
            Activated: <Time value={policy.activatedAt} ago />,
            'Audit log': <Verification />,
          }}
        />
      </div>
    </Panel>
  );
}

function Figures({ summary, status, approvals }: Live & { summary: Summary }) {
  const { since, bucketSeconds, verdicts, rules, hosts, gaps } = summary;
  const activity = (filter: Parameters) => pageUrl('activity', { kind: 'decision', since, ...filter });
  const all = verdicts.pass.map((_count, bar) =>
    sum(Object.values(verdicts).map((counts) => counts[bar] ?? 0)),
  );
  const [total, denied] = [sum(all), sum(verdicts.deny)];
  const pending = approvals.filter((approval) => approval.status === 'pending');
  const span = { start: Date.parse(since), width: bucketSeconds * 1000 };
  const pick = (more: string) => (from: number, to: number) =>
    navigate(activity({ since: new Date(from).toISOString(), until: new Date(to).toISOString() }) + more);

  return (
    <>
      <div class="tiles">
        <Tile label="Verdicts" value={total} note="on agents' calls" href={activity({})} />
        <Tile
          label="Refused"
          value={denied}
          note={`${((100 * denied) / (total || 1)).toFixed(1)}% of verdicts`}
          href={activity({ effect: 'deny' })}
        />
        <Tile
          label="Asked"
          value={sum(verdicts.ask)}
          note="through the host's prompt"
          href={activity({ effect: 'ask' })}
        />
        <Tile
          label="Pending approvals"
          tone="ask"
          value={pending.length}
          note={`${pending.filter(({ waiting }) => waiting).length} held right now`}
          href={pageUrl('approvals')}
        />
        <Tile
          label="Enforcement gaps"
          tone="deny"
          value={gaps}
          note="ran unjudged, changed or refused"
          href={activity({ kind: 'event', event: 'enforcement.gap' })}
        />
      </div>
      {total === 0 ? (
        <div class="panel">
          <Empty title="No verdicts in this period">
            {IS_HUB ? 'Enrol a machine with' : 'Guard an agent with'}{' '}
            <code>hookgate {IS_HUB ? 'enroll' : 'connect HOST'}</code>, and its calls appear here.
          </Empty>
        </div>
      ) : (
        <div class="columns">
          <Panel title="Calls judged">
            <BarChart
              {...span}
              series={[{ label: 'Verdicts', colour: 'bar', values: all }]}
              onPick={pick('')}
            />
          </Panel>
          <Panel title="Refused and asked">
            <BarChart
              {...span}
              series={[
                { label: 'Refused', colour: 'bar-deny', values: verdicts.deny },
                { label: 'Asked', colour: 'bar-ask', values: verdicts.ask },
              ]}
              onPick={pick('&effect=deny&effect=ask')}
            />
          </Panel>
        </div>
      )}
      <div class="columns">
        <Panel title="Rules that speak most" aside={<span class="key">refused</span>}>
          {rules.length === 0 && <Empty title="No rule spoke" />}
          <Ranking
            rows={rules.map(({ rule, ...counts }) => ({ name: rule, href: activity({ rule }), ...counts }))}
          />
        </Panel>
        <Panel title="Hosts seen" aside={<span class="muted">last seen · verdicts</span>}>
          {hosts.length === 0 && <Empty title="No host was seen" />}
          <Ranking
            rows={hosts.map(({ host, ...counts }) => ({ name: host, href: activity({ host }), ...counts }))}
          />
        </Panel>
        {status.policy ? <Health {...status.policy} /> : <FleetHealth />}
      </div>
    </>
  );
}

export function Overview(live: Live) {
  const chosen = live.query.get('range') ?? '';
  const range = RANGES.has(chosen) ? chosen : '24h';
  const summary = usePolled<Summary>(`/v1/audit/summary?${RANGES.get(range)}`, REFRESH_MS);
  const { data: refusals = [] } = useRecords('effect=deny', live.status.lastSeq);
  return (
    <>
      <div class="heading">
        <h1>Overview</h1>
        <nav class="segments" aria-label="Period">
          {[...RANGES.keys()].map((each) => (
            <a href={pageUrl('overview', { range: each })} aria-current={each === range}>
              {each}
            </a>
          ))}
        </nav>
      </div>
      <When loaded={summary}>{(data) => <Figures {...live} summary={data} />}</When>
      {summary.data && refusals.length > 0 && (
        <Panel title="Latest refusals" aside={<a href={pageUrl('activity', { effect: 'deny' })}>See all</a>}>
          <RecordList
            records={refusals.slice(0, SHOWN)}
            hrefOf={(record) => pageUrl('activity', { effect: 'deny', open: storyKey(record) })}
          />
        </Panel>
      )}
    </>
  );
}
