import type { ComponentType } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Status } from '../server/routes/overview.js';
import { signOut } from './api.js';
import { useKeys, usePolled } from './hooks.js';
import { useApprovals, type Live } from './live.js';
import { navigate, pageUrl, useLocation } from './location.js';
import { Activity } from './pages/activity.js';
import { Approvals } from './pages/approvals.js';
import { Fleet } from './pages/fleet.js';
import { Overview } from './pages/overview.js';
import { Policy } from './pages/policy.js';
import { Releases } from './pages/releases.js';
import { Session } from './pages/session.js';
import { Empty, Notice } from './parts/basics.js';
import { IS_HUB } from './server.js';

const STATUS_MS = 1500;

const PAGES = new Map<string, { title: string; Page: ComponentType<Live>; under?: string }>([
  ['overview', { title: 'Overview', Page: Overview }],
  ['activity', { title: 'Activity', Page: Activity }],
  ['approvals', { title: 'Approvals', Page: Approvals }],
  ['policy', { title: 'Policy', Page: IS_HUB ? Releases : Policy }],
  ['session', { title: 'Session', Page: Session, under: 'activity' }],
]);
if (IS_HUB) PAGES.set('fleet', { title: 'Fleet', Page: Fleet });
const TABS = [...PAGES].filter(([, { under }]) => !under);

const NotFound = () => <Empty title="There is no such page">Choose one of the pages above.</Empty>;

function moveAmongRows(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('a.row')];
  const focused = rows.indexOf(document.activeElement as HTMLElement);
  const from = focused >= 0 ? focused : rows.findIndex((row) => row.ariaCurrent === 'true');
  rows[Math.max(0, from + step)]?.focus();
}

export function Shell() {
  const { page, query } = useLocation();
  const { data: status, error } = usePolled<Status>('/v1/status', STATUS_MS);
  const approvals = useApprovals();
  const pending = approvals?.filter((approval) => approval.status === 'pending').length ?? 0;
  const { title = 'Not found', Page = NotFound, under = page } = PAGES.get(page) ?? {};

  useEffect(() => {
    document.title = `${pending > 0 ? `(${pending}) ` : ''}${title} · Hookgate`;
  }, [pending, title]);
  useKeys({
    ...Object.fromEntries(TABS.map(([name], index) => [index + 1, () => navigate(pageUrl(name))])),
    j: () => moveAmongRows(1),
    k: () => moveAmongRows(-1),
    '/': () => document.querySelector<HTMLElement>('main input, main textarea')?.focus(),
  });

  return (
    <>
      <header class="top">
        <a class="brand" href={pageUrl('overview')}>
          <img src="/console/icon.svg" alt="" width="22" height="22" />
          {IS_HUB ? 'Hookgate hub' : 'Hookgate'}
        </a>
        <nav aria-label="Pages">
          {TABS.map(([name, tab], index) => (
            <a
              href={pageUrl(name)}
              aria-current={name === under ? 'page' : undefined}
              aria-keyshortcuts={`${index + 1}`}
            >
              {tab.title}
              {name === 'approvals' && pending > 0 && <span class="bubble">{pending}</span>}
            </a>
          ))}
        </nav>
        <span
          class={`dot ${error ? 'deny' : 'allow'}`}
          title={
            status?.readOnly
              ? 'A viewer can read, and cannot decide'
              : 'While the console is open, calls that need approval wait for you'
          }
        >
          {error ? 'Offline' : status?.readOnly ? 'Viewer' : 'Watching'}
        </span>
        <button class="plain" onClick={signOut}>
          Sign out<span class="wide"> {status?.name}</span>
        </button>
      </header>
      <main>
        <Notice text={error} />
        <Notice title="Every call is being refused." text={status?.obstacle} />
        <Notice
          tone="ask"
          title="The latest edit of the policy does not load, so the last good one is in force."
          text={status?.policy?.failure}
        />
        {status && approvals && <Page status={status} approvals={approvals} query={query} />}
      </main>
      <footer class="wide">
        <span>
          <kbd>1</kbd>–<kbd>{TABS.length}</kbd> pages <kbd>j</kbd>
          <kbd>k</kbd> rows <kbd>Enter</kbd> open <kbd>Esc</kbd> close <kbd>/</kbd> type
        </span>
        <span>Hookgate {status?.version}</span>
      </footer>
    </>
  );
}
