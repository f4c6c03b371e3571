import { writeFile } from 'atomically';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { Caller } from '../hooks/context.js';
import { keyOf, sessionKey as keyOfSession, type Session } from '../hooks/session-key.js';
import type { StateDirectory } from '../state/directory.js';
import type { SessionFacts } from './input.js';

const FILE = 'policy-memory.json';
const MAX_ENTRIES = 10_000;
const SAVE_DELAY_MS = 2000;

const storedSchema = z.object({
  v: z.literal(1),
  counts: z.array(z.tuple([z.string(), z.object({ calls: z.int(), refusals: z.int() })])),
  exposed: z.array(z.tuple([z.string(), z.literal(true)])),
  definitions: z.array(z.tuple([z.string(), z.string()])),
  workspaces: z.array(z.tuple([z.string(), z.object({ workspace: z.string().optional() })])),
});

/** Calls that name no session share none. */
const sessionKey = (session: Session) => (session.taskId ? keyOfSession(session) : undefined);

/** What rules may know of earlier calls. The entries used longest ago make room for new ones. */
export class PolicyMemory {
  readonly #counts = new LRUCache<string, { calls: number; refusals: number }>({ max: MAX_ENTRIES });
  /** Kept apart from the counts, so that a flood of ordinary sessions cannot push an exposure out. */
  readonly #exposed = new LRUCache<string, true>({ max: MAX_ENTRIES });
  readonly #definitions = new LRUCache<string, string>({ max: MAX_ENTRIES });
  readonly #workspaces = new LRUCache<string, Pick<Caller, 'workspace'>>({ max: MAX_ENTRIES });
  #timer: NodeJS.Timeout | undefined;

  /** Without a state directory, the memory ends with the process. */
  constructor(private readonly state?: StateDirectory) {
    const remedy = 'Deleting it makes the policy forget what sessions have done.';
    const stored = state?.readJson(FILE, storedSchema, remedy);
    if (!stored) return;
    for (const [key, value] of stored.counts) this.#counts.set(key, value);
    for (const [key, value] of stored.exposed) this.#exposed.set(key, value);
    for (const [key, value] of stored.definitions) this.#definitions.set(key, value);
    for (const [key, value] of stored.workspaces) this.#workspaces.set(key, value);
  }

  session(caller: Caller): SessionFacts {
    const key = sessionKey(caller) ?? '';
    const { calls = 0, refusals = 0 } = this.#counts.get(key) ?? {};
    return { calls, refusals, credentialExposed: this.#exposed.get(key) ?? false };
  }

  count(caller: Caller, { calls, refusals }: { calls: number; refusals: number }): void {
    const key = sessionKey(caller);
    if (!key) return;
    const before = this.#counts.get(key) ?? { calls: 0, refusals: 0 };
    this.#counts.set(key, { calls: before.calls + calls, refusals: before.refusals + refusals });
    this.#saveSoon();
  }

  /** Unlike a count, this is on disk when the promise resolves. */
  async markExposed(caller: Caller): Promise<void> {
    const key = sessionKey(caller);
    if (!key) return;
    this.#exposed.set(key, true);
    await this.#save();
  }

  /** `undefined` for a session that is new. One that is known may still have no workspace. */
  placeOf(session: Session): Pick<Caller, 'workspace'> | undefined {
    return this.#workspaces.get(sessionKey(session) ?? '');
  }

  place(session: Session, workspace: string | undefined): void {
    const key = sessionKey(session);
    if (!key) return;
    this.#workspaces.set(key, { workspace });
    this.#saveSoon();
  }

  /** Notes a tool's definition, and tells whether it differs from the one before. */
  definitionChanged({ host, user, workspace }: Caller, tool: string, digest: string): boolean {
    const key = keyOf(host, user, workspace, tool);
    const before = this.#definitions.get(key);
    if (before === digest) return false;
    this.#definitions.set(key, digest);
    this.#saveSoon();
    return before !== undefined;
  }

  async close(): Promise<void> {
    if (this.#timer) await this.#save();
  }

  #saveSoon(): void {
    // A failed write is made up for by the next, and a full disk already refuses calls through the audit.
    if (this.state)
      this.#timer ??= setTimeout(() => void this.#save().catch(() => {}), SAVE_DELAY_MS).unref();
  }

  async #save(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.state) return;
    const stored = {
      v: 1,
      counts: [...this.#counts.rentries()],
      exposed: [...this.#exposed.rentries()],
      definitions: [...this.#definitions.rentries()],
      workspaces: [...this.#workspaces.rentries()],
    };
    await writeFile(this.state.file(FILE), JSON.stringify(stored), { mode: 0o600 });
  }
}
