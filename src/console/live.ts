import { useRef, useState } from 'preact/hooks';
import type { ApprovalList, ListedApproval } from '../../plugins/approvals/schema.js';
import type { AuditPage, AuditRecord } from '../audit/index.js';
import { messageOf } from '../errors.js';
import type { Fleet } from '../fleet/hub/overview.js';
import type { Status } from '../server/routes/overview.js';
import { request } from './api.js';
import { sleep, useAction, useLoop, usePolled, type Loaded } from './hooks.js';
import { noteOrigins, placeOf } from './server.js';

const WATCH_SECONDS = 25;
const PAUSE_MS = 1000;
const FLEET_MS = 10_000;
const PAGE_SIZE = 100;

/** What every page is given. */
export interface Live {
  status: Status;
  approvals: ListedApproval[];
  query: URLSearchParams;
}

/** Keeps the approvals fresh. The gateway holds calls for as long as this runs. */
export function useApprovals(): ListedApproval[] | undefined {
  const [list, setList] = useState<ApprovalList>();
  const version = useRef('');
  useLoop(undefined, async (signal) => {
    const load = async (seconds: number) => {
      const path = `/v1/approvals?status=all&wait=${seconds}&version=${version.current}`;
      const loaded = await request<ApprovalList>(path, { signal });
      if (loaded.version !== version.current) setList(loaded);
      version.current = loaded.version;
      if (seconds === 0) await sleep(PAUSE_MS);
    };
    // A browser opens six connections to a server, so only one tab at a time may keep one waiting.
    const loading = isSecureContext
      ? navigator.locks.request('watch', { ifAvailable: true }, (lock) => load(lock ? WATCH_SECONDS : 0))
      : load(WATCH_SECONDS);
    // The status banner reports a gateway that does not answer.
    await loading.catch(() => sleep(PAUSE_MS));
  });
  return list?.approvals;
}

export const useFleet = () => usePolled<Fleet>('/v1/fleet', FLEET_MS);

export interface Feed extends Loaded<AuditRecord[]> {
  /** Present while there are older records. */
  loadOlder?: () => void;
}

/** The records that match a filter, newest first. New ones are added as `lastSeq` grows, unless `isPaused`. */
export function useRecords(filter: string, lastSeq: number, isPaused = false): Feed {
  const [state, setState] = useState<
    Partial<AuditPage> & { filter?: string; through?: number; error?: string }
  >({});
  const current = state.filter === filter ? state : {};
  const older = useAction();
  async function page(more: string, signal?: AbortSignal): Promise<AuditPage> {
    const loaded = await request<AuditPage>(`/v1/audit?limit=${PAGE_SIZE}&${filter}&${more}`, { signal });
    noteOrigins(loaded);
    return loaded;
  }

  async function refresh(signal: AbortSignal): Promise<(old: typeof state) => typeof state> {
    if (current.through !== undefined) {
      // Only what was written since the last look is searched, however large the log is.
      const added = await page(`order=oldest&cursor=${current.through}`, signal);
      const through = Math.max(lastSeq, placeOf(added.records.at(-1)));
      if (!added.nextCursor)
        return ({ records = [], nextCursor }) => {
          const all = [...added.records.toReversed(), ...records];
          const kept = all.slice(0, Math.max(records.length, 5 * PAGE_SIZE));
          const cursor = kept.length < all.length ? String(placeOf(kept.at(-1))) : nextCursor;
          return { filter, through, records: kept, nextCursor: cursor };
        };
    }
    const newest = await page('', signal);
    return () => ({ ...newest, filter, through: Math.max(lastSeq, placeOf(newest.records[0])) });
  }

  useLoop(filter, async (signal) => {
    if (current.through === undefined || (lastSeq > current.through && !isPaused)) {
      const update = await refresh(signal).catch((error: unknown) => () => ({
        ...current,
        filter,
        error: messageOf(error),
      }));
      if (!signal.aborted) setState(update);
    }
    await sleep(current.error ? 5 * PAUSE_MS : PAUSE_MS / 4);
  });

  const loadOlder = () =>
    older.run(async () => {
      const { records, nextCursor } = await page(`cursor=${current.nextCursor}`);
      setState((old) =>
        old.filter === filter && old.nextCursor === current.nextCursor
          ? { ...old, nextCursor, records: [...(old.records ?? []), ...records] }
          : old,
      );
    });
  return {
    data: current.records,
    error: current.error ?? older.error,
    loadOlder: current.nextCursor ? loadOlder : undefined,
  };
}
