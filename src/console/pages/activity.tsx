import { useState } from 'preact/hooks';
import type { AuditFilter, AuditRecord } from '../../audit/index.js';
import { useRecords, type Live } from '../live.js';
import { changed, navigate, pageUrl } from '../location.js';
import { Empty, Text, When } from '../parts/basics.js';
import { RecordList, storyKey } from '../parts/records.js';
import { WithStory } from '../parts/story.js';
import { IS_HUB, machineOf } from '../server.js';

const FILTERS = {
  text: 'Text',
  ...(IS_HUB && { machine: 'Machine' }),
  user: 'User',
  host: 'Host',
  rule: 'Rule',
  tool: 'Tool',
  path: 'Path',
  networkHost: 'Network host',
  session: 'Session',
  since: 'Since',
  until: 'Until',
  hook: 'Hook',
  event: 'Event',
  call: 'Call',
  id: 'Record',
} satisfies Partial<Record<keyof AuditFilter | 'machine', string>>;

const TIME_HINT = 'An age such as 2h, or a UTC time such as 2030-01-31 09:00';
const HINTS: Record<string, string> = {
  text: 'Search calls and results',
  machine: "A machine's name or id",
  path: 'A file or directory',
  since: TIME_HINT,
  until: TIME_HINT,
};

function toggled(query: URLSearchParams, name: string, value: string): string {
  const result = new URLSearchParams(query);
  if (query.has(name, value)) result.delete(name, value);
  else result.append(name, value);
  return pageUrl('activity', {}, result);
}

function Toggles({ query, name, values }: { query: URLSearchParams; name: string; values: string[] }) {
  return (
    <nav class="segments" aria-label={`Filter by ${name}`}>
      {values.map((value) => (
        <a href={toggled(query, name, value)} aria-current={query.has(name, value)}>
          {value}
        </a>
      ))}
    </nav>
  );
}

function Filters({ query, records = [] }: { query: URLSearchParams; records?: AuditRecord[] }) {
  const nameOf = (id: string) => records.map(machineOf).find((machine) => machine?.id === id)?.name ?? id;
  const [field, setField] = useState('text');
  const [value, setValue] = useState('');
  const chosen = Object.entries(FILTERS).flatMap(([name, label]) =>
    query.getAll(name).map((each) => ({ name, label, value: each })),
  );
  function add(event: Event) {
    event.preventDefault();
    const wanted = value.trim();
    if (!wanted || query.has(field, wanted)) return;
    const isSingle = ['text', 'since', 'until'].includes(field);
    navigate(isSingle ? pageUrl('activity', { [field]: wanted }, query) : toggled(query, field, wanted));
    setValue('');
  }
  return (
    <div class="filters">
      <form role="search" onSubmit={add}>
        <select
          aria-label="Field"
          value={field}
          onChange={({ currentTarget }) => setField(currentTarget.value)}
        >
          {Object.entries(FILTERS).map(([name, label]) => (
            <option value={name}>{label}</option>
          ))}
        </select>
        <input
          type="search"
          aria-label="Value"
          placeholder={HINTS[field] ?? 'Type a value and press Enter'}
          value={value}
          onInput={({ currentTarget }) => setValue(currentTarget.value)}
        />
      </form>
      <Toggles query={query} name="effect" values={['deny', 'ask', 'allow', 'pass']} />
      <Toggles query={query} name="kind" values={['decision', 'outcome', 'event']} />
      {chosen.length > 0 && (
        <div class="chips">
          {chosen.map((each) => (
            <a href={toggled(query, each.name, each.value)} title="Remove this filter">
              <span class="muted">{each.label}</span>{' '}
              <Text>{each.name === 'machine' ? nameOf(each.value) : each.value}</Text> ×
            </a>
          ))}
        </div>
      )}
    </div>
  );
}

export function Activity(live: Live) {
  const { query, status } = live;
  const open = query.get('open');
  const filter = changed(query, { open: undefined });
  const [isPaused, setPaused] = useState(false);
  // Unfiltered, outcomes would show every call twice. They are in each call's story.
  const feed = useRecords(filter.toString() || 'kind=decision&kind=event', status.lastSeq, isPaused);
  return (
    <>
      <div class="heading">
        <h1>Activity</h1>
        <button aria-pressed={isPaused} onClick={() => setPaused(!isPaused)}>
          <span class={`dot ${isPaused ? 'ask' : 'allow'}`}>{isPaused ? 'Paused' : 'Live'}</span>
        </button>
      </div>
      <Filters query={query} records={feed.data} />
      <WithStory page="activity" live={live}>
        <div class="panel">
          <When loaded={feed}>
            {(records) =>
              records.length > 0 ? (
                <RecordList
                  records={records}
                  open={open}
                  hrefOf={(record) => pageUrl('activity', { open: storyKey(record) }, query)}
                />
              ) : (
                <Empty title="No record matches">
                  New matches appear as they happen. <a href={pageUrl('activity')}>Clear the filters</a>
                </Empty>
              )
            }
          </When>
          {feed.loadOlder && (
            <button class="more" onClick={feed.loadOlder}>
              Show older
            </button>
          )}
        </div>
      </WithStory>
    </>
  );
}
