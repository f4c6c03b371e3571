import * as z from 'zod';
import type { StateDirectory } from '../state/directory.js';
import { RETENTION_CLOCK_FILE } from './files.js';

/** A weekend with the machine off is believed, unless that is much of the retention. */
const LONGEST_BELIEVED_MS = 3 * 86_400_000;

const storedSchema = z.object({
  v: z.literal(1),
  seen: z.number(),
  /** Oldest first. `to` is what the clock said afterwards. */
  jumps: z.array(z.object({ to: z.number(), by: z.number() })),
});

/**
 * Tells retention what is old. Nothing on a machine can tell a clock that jumped from a long time switched off, so
 * time that the gateway did not see pass makes no record older. Records are then kept longer, never lost early.
 */
export class RetentionClock {
  #stored: z.output<typeof storedSchema> | undefined;
  #lookedAt = performance.now();

  constructor(
    private readonly state: StateDirectory,
    private readonly retentionMs: number,
    private readonly onJump: (milliseconds: number) => void,
  ) {}

  /** Records from before this time have had their retention. */
  cutoff(): number {
    const remedy = "If this machine's clock is right, delete it.";
    this.#stored ??= this.state.readJson(RETENTION_CLOCK_FILE, storedSchema, remedy);
    const stored = (this.#stored ??= { v: 1, seen: Date.now(), jumps: [] });
    const [now, lookedAt] = [Date.now(), performance.now()];
    const by = Math.round(now - stored.seen - (lookedAt - this.#lookedAt));
    [stored.seen, this.#lookedAt] = [now, lookedAt];
    if (Math.abs(by) > Math.max(Math.min(this.retentionMs / 10, LONGEST_BELIEVED_MS), 60_000)) {
      stored.jumps.push({ to: now, by });
      this.onJump(by);
    }

    // Counts back through the retention, and over each jump that lies within it.
    let cutoff = now - this.retentionMs;
    let index = stored.jumps.length;
    for (let jump; (jump = stored.jumps[index - 1]) && cutoff < jump.to; index--) cutoff -= jump.by;
    stored.jumps = stored.jumps.slice(index);
    this.state.write(RETENTION_CLOCK_FILE, JSON.stringify(stored));
    return Math.min(cutoff, now - this.retentionMs);
  }
}
