import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { HookgateError } from '../errors.js';
import type { StateDirectory } from '../state/directory.js';
import type { FleetSide } from './judge.js';

const FILE = 'break-glass.json';
const TICK_MS = 1000;

export const openingSchema = z.object({
  id: z.string(),
  reason: z.string(),
  by: z.string(),
  expires: z.iso.datetime(),
});
export type Opening = z.infer<typeof openingSchema>;

const storedSchema = z.object({ v: z.literal(1), pid: z.int().positive(), opening: openingSchema });

function readStored(state: StateDirectory) {
  const text = state.read(FILE);
  try {
    return text ? storedSchema.parse(JSON.parse(text)) : undefined;
  } catch {
    // The file only tells others of an opening. It never opens one.
    return undefined;
  }
}

/** The opening of the gateway that runs on `state`, for commands that do not ask it. */
export function readOpening(state: StateDirectory): Opening | undefined {
  const stored = readStored(state);
  if (!stored || Date.now() >= Date.parse(stored.opening.expires)) return undefined;
  try {
    process.kill(stored.pid, 0);
    return stored.opening;
  } catch {
    return undefined;
  }
}

export interface BreakGlassOptions {
  state: StateDirectory;
  fleet: FleetSide;
  record(event: string, details: object): Promise<void>;
  onChange(opening: Opening | undefined): void;
}

type Ending = 'administrator' | 'expired' | 'forbidden' | 'stopped';

/** Sets the policy aside for a short time. An opening lives in the gateway's memory, so a restart ends it. */
export class BreakGlass {
  #open: { opening: Opening; wallEnd: number; steadyEnd: number } | undefined;
  /** Endings that have taken effect, and that the audit has yet to accept. */
  readonly #unrecorded: { id: string; ending: Ending; by?: string }[] = [];
  #timer: NodeJS.Timeout | undefined;
  #idle: Promise<unknown> = Promise.resolve();

  private constructor(private readonly options: BreakGlassOptions) {}

  static async start(options: BreakGlassOptions): Promise<BreakGlass> {
    const glass = new BreakGlass(options);
    const left = readStored(options.state);
    if (left) glass.#unrecorded.push({ id: left.opening.id, ending: 'stopped' });
    await glass.#recordEndings();
    return glass;
  }

  /** Reading it ends an opening whose time is up, so no call depends on a timer. */
  get opening(): Opening | undefined {
    const open = this.#open;
    if (!open) return undefined;
    // The wall clock can be set back, and the steady one stands still while the machine sleeps.
    if (Date.now() >= open.wallEnd || performance.now() >= open.steadyEnd) this.#end('expired');
    else if (this.#isForbidden) this.#end('forbidden');
    return this.#open?.opening;
  }

  get #isForbidden(): boolean {
    return this.options.fleet.current?.settings.fleet?.breakGlass === 'forbidden';
  }

  open({ reason, by, durationMs }: { reason: string; by: string; durationMs: number }): Promise<Opening> {
    return this.#inTurn(async () => {
      const { state, fleet } = this.options;
      if (fleet.obstacle) throw new HookgateError('unavailable', fleet.obstacle);
      if (this.#isForbidden) {
        await this.options.record('break_glass.refused', { reason, by });
        throw new HookgateError(
          'forbidden',
          "The fleet's policy forbids break-glass. Ask its administrators.",
        );
      }
      if (this.opening)
        throw new HookgateError('conflict', `Break-glass is already open, until ${this.opening.expires}.`);
      await this.#recordEndings();
      const [wallEnd, steadyEnd] = [Date.now() + durationMs, performance.now() + durationMs];
      const opening = { id: randomUUID(), reason, by, expires: new Date(wallEnd).toISOString() };
      await this.options.record('break_glass.opened', opening);
      state.write(FILE, JSON.stringify({ v: 1, pid: process.pid, opening }));
      this.#open = { opening, wallEnd, steadyEnd };
      this.options.onChange(opening);
      this.#timer ??= setInterval(() => {
        if (!this.opening) this.#inTurn(() => this.#recordEndings()).catch(() => {});
      }, TICK_MS).unref();
      return opening;
    });
  }

  /** Gives whether it was open. */
  close(ending: 'administrator' | 'stopped', by?: string): Promise<boolean> {
    return this.#inTurn(async () => {
      const wasOpen = this.opening !== undefined;
      if (wasOpen) this.#end(ending, by);
      await this.#recordEndings();
      return wasOpen;
    });
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    // If the audit fails now, the file stays and the next start records the ending.
    await this.close('stopped').catch(() => {});
  }

  #end(ending: Ending, by?: string): void {
    if (this.#open) this.#unrecorded.push({ id: this.#open.opening.id, ending, by });
    this.#open = undefined;
    this.options.onChange(undefined);
  }

  async #recordEndings(): Promise<void> {
    for (let next; (next = this.#unrecorded[0]);) {
      await this.options.record('break_glass.closed', next);
      this.#unrecorded.shift();
      this.options.state.remove(FILE);
    }
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.#idle.then(work);
    this.#idle = done.catch(() => {});
    return done;
  }
}
