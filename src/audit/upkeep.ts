import { statfs } from 'node:fs/promises';
import { messageOf } from '../errors.js';
import type { StateDirectory } from '../state/directory.js';
import type { Forwarder } from './forwarder.js';
import type { AuditLog } from './log.js';
import { RetentionClock } from './retention-clock.js';
import type { AuditSettings } from '../config/audit-settings.js';

const GIB = 2 ** 30;
const DAY_MS = 86_400_000;
const HOUR_MS = 3_600_000;
const MEASURE_EVERY_MS = 30_000;

export interface DiskSpace {
  freeBytes: number;
  isLow: boolean;
}

/** Low is under 5% of the disk, but never less than 1 GiB or more than 10, and at most a quarter of a small volume. */
export function judgeSpace(freeBytes: number, totalBytes: number): DiskSpace {
  const reserve = Math.min(Math.max(totalBytes / 20, GIB), 10 * GIB, totalBytes / 4);
  return { freeBytes, isLow: freeBytes < reserve };
}

async function diskSpaceOf(state: StateDirectory): Promise<DiskSpace> {
  const { bavail, blocks, bsize } = await statfs(state.path);
  return judgeSpace(bavail * bsize, blocks * bsize);
}

export interface UpkeepOptions {
  log: AuditLog;
  state: StateDirectory;
  settings: AuditSettings;
  /** The last record that a fleet's hub has. */
  lastShipped?(this: void): Promise<number>;
  warn(this: void, message: string): void;
  onForwardFailure(this: void): void;
  onMeasure(this: void, space: DiskSpace): void;
}

export interface Upkeep {
  forwardLag(): number;
  close(): Promise<void>;
}

/** Runs `work` now and then at intervals, never twice at once. Gives the function that stops it. */
function repeat(everyMs: number, work: () => Promise<unknown>, onError: (error: unknown) => void) {
  let running: Promise<unknown> | undefined;
  const start = () =>
    void (running ??= work()
      .catch(onError)
      .finally(() => (running = undefined)));
  const timer = setInterval(start, everyMs).unref();
  start();
  return () => clearInterval(timer);
}

/** What the audit needs beside the decision path: forwarding, retention and an eye on the disk. */
export async function startUpkeep(options: UpkeepOptions): Promise<Upkeep> {
  const { log, state, settings, warn } = options;
  let forwarder: Forwarder | undefined;
  if (settings.forward) {
    const { cursorFile, Forwarder } = await import('./forwarder.js');
    const onFailure = (problem: string) => {
      options.onForwardFailure();
      warn(`Forwarding the audit failed: ${problem}.`);
    };
    const { logId } = await log.head();
    const cursor = cursorFile(state, logId, log.size);
    forwarder = new Forwarder({ log, cursor, settings: settings.forward, onFailure }, logId);
  }

  let warnedAt = -Infinity;
  async function measure(): Promise<void> {
    const space = await diskSpaceOf(state);
    options.onMeasure(space);
    if (!space.isLow || performance.now() - warnedAt < HOUR_MS) return;
    warnedAt = performance.now();
    const free = `${Math.floor(space.freeBytes / 2 ** 20)} MiB`;
    warn(`The disk that holds ${state.path} has ${free} free. When it is full, every call is refused.`);
  }

  function pruner(days: number) {
    const clock = new RetentionClock(state, days * DAY_MS, (by) =>
      warn(
        `The clock moved by ${(by / DAY_MS).toFixed(1)} days that the gateway did not see pass. Retention does not count them.`,
      ),
    );
    // A record that is still to be forwarded or shipped outlives its retention.
    return async () => {
      const through = Math.min(forwarder?.sent ?? log.size, (await options.lastShipped?.()) ?? Infinity);
      return log.prune(new Date(clock.cutoff()).toISOString(), through);
    };
  }

  const { retentionDays } = settings;
  const onError = (error: unknown) => warn(`The audit's upkeep failed: ${messageOf(error)}`);
  const stops = [repeat(MEASURE_EVERY_MS, measure, onError)];
  if (retentionDays) stops.push(repeat(HOUR_MS, pruner(retentionDays), onError));
  return {
    forwardLag: () => forwarder?.lag ?? 0,
    async close() {
      for (const stop of stops) stop();
      await forwarder?.close();
    },
  };
}
