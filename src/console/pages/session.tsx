import type { AuditRecord } from '../../audit/index.js';
import { storiesOf } from '../../audit/story.js';
import { duration, plural } from '../format.js';
import { useRecords, type Live } from '../live.js';
import { changed, pageUrl } from '../location.js';
import { Empty, Panel, Text, Time, When } from '../parts/basics.js';
import { outcomeText, RecordBadge, rulesText, storyKey, Subject } from '../parts/records.js';
import { WithStory } from '../parts/story.js';
import { machineOf, oldestFirst } from '../server.js';

const NOTABLE_PAUSE_MS = 120_000;

function Timeline({ records, query }: { records: AuditRecord[]; query: URLSearchParams }) {
  const calls = storiesOf(oldestFirst(records));
  if (calls.length === 0) return <Empty title="This session has no records" />;
  return (
    <div class="records timeline">
      {calls.map(({ records: [first], decision, outcome, gaps }, index) => {
        const [{ time }, verdict, hasGap] = [first, decision ?? first, gaps.length > 0];
        const key = storyKey(verdict);
        const pause = Date.parse(time) - Date.parse(calls[index - 1]?.records[0].time ?? time);
        return [
          pause > NOTABLE_PAUSE_MS && <p class="pause muted">{duration(pause)} later</p>,
          <a
            key={key}
            class="row"
            href={pageUrl('session', { open: key }, query)}
            aria-current={key === query.get('open')}
          >
            <Time value={time} />
            <RecordBadge record={verdict} />
            <Subject record={verdict} />
            <span class="why muted">
              <Text>{rulesText(verdict)}</Text>
            </span>
            <span class={`who ${hasGap ? 'deny' : 'muted'}`}>
              {hasGap ? 'enforcement gap' : outcome && outcomeText(outcome)}
            </span>
          </a>,
        ];
      })}
    </div>
  );
}

export function Session(live: Live) {
  const { query, status } = live;
  const filter = changed(query, { open: undefined });
  const feed = useRecords(filter.toString(), status.lastSeq);
  const records = feed.data ?? [];
  const { user, host, workspace } = records.find((record) => record.workspace) ?? records[0] ?? {};
  const calls = storiesOf(oldestFirst(records));
  const refused = calls.filter(({ decision }) => decision?.effect === 'deny').length;
  return (
    <>
      <div class="heading">
        <div>
          <h1>Session</h1>
          <p class="muted">
            <Text>
              {[machineOf(records[0])?.name, user, host, workspace, query.get('session')]
                .filter(Boolean)
                .join(' · ')}
            </Text>
          </p>
        </div>
        <a href={pageUrl('activity', {}, filter)}>Search it</a>
      </div>
      <WithStory page="session" live={live}>
        <Panel
          title="Timeline"
          aside={
            <span class="muted">
              {feed.loadOlder && 'The latest '}
              {plural(calls.length, 'call')}, {refused} refused
            </span>
          }
        >
          {feed.loadOlder && (
            <button class="more" onClick={feed.loadOlder}>
              Show earlier
            </button>
          )}
          <When loaded={feed}>{(loaded) => <Timeline records={loaded} query={query} />}</When>
        </Panel>
      </WithStory>
    </>
  );
}
