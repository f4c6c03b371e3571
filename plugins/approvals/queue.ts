import { randomBytes } from 'node:crypto';
import { HookgateError } from '../../src/errors.js';
import type { ApprovalState } from '../../src/fleet/protocol.js';
import { isReserved } from '../../src/hooks/finding.js';
import { Changes } from './changes.js';
import {
  CLOSED_KEPT,
  decided,
  fromNow,
  isOpen,
  LIFETIME_MS,
  noSuchApproval,
  WATCHER_GRACE_MS,
} from './decide.js';
import type { ApprovalEvent, Choice, Verb } from './decide.js';
import type { ApprovalList, ApprovalRequest, ApprovalStatus, HeldCall } from './schema.js';
import type { ApprovalStore, Entry } from './store.js';

const MAX_PENDING = 500;
export const MAX_PENDING_PER_SESSION = 50;

/** What the routes and the console need of a queue. */
export interface ApprovalDesk {
  list(status: ApprovalStatus | 'all'): ApprovalList | Promise<ApprovalList>;
  /** Waits for the list to change from `version`. Calls are held while someone watches who can decide. */
  watch(
    version: string | undefined,
    milliseconds: number,
    signal: AbortSignal,
    canDecide: boolean,
  ): Promise<void>;
  /** The approval, once it is no longer pending or the time is up. */
  outcome(id: string, milliseconds: number, signal?: AbortSignal): Promise<ApprovalRequest>;
  decide(id: string, verb: Verb, choice: Choice): Promise<ApprovalRequest>;
}

const CLOCK_SLACK_MS = 60_000;
/** One that has yet to begin shows that the clock was set back, which would lengthen its life. */
const isOutOfTime = ({ expiresAt, requestedAt, decision }: ApprovalRequest) =>
  Date.parse(expiresAt) <= Date.now() ||
  Date.parse(decision?.time ?? requestedAt) > Date.now() + CLOCK_SLACK_MS;
const hasLapsed = ({ approval }: Entry) => isOpen(approval) && isOutOfTime(approval);
const statusOf = (entry: Entry): ApprovalStatus => (hasLapsed(entry) ? 'expired' : entry.approval.status);
const isLocal = ({ approval }: Entry) => !isReserved(approval.findings);

export class ApprovalQueue implements ApprovalDesk {
  readonly #changes = new Changes();
  /** The ids whose next state is being recorded. */
  readonly #changing = new Set<string>();
  readonly #held = new Set<{ id: string }>();
  readonly #stop = new AbortController();
  readonly stopping: AbortSignal = this.#stop.signal;
  #mirroring = Promise.resolve();
  #watchers = 0;
  #lastWatched = -Infinity;

  /** A change takes effect only once `record` has made it durable. */
  constructor(
    private readonly store: ApprovalStore,
    private readonly record: (event: ApprovalEvent, approval: ApprovalRequest) => Promise<unknown>,
  ) {}

  get isWatched(): boolean {
    return this.#watchers > 0 || performance.now() - this.#lastWatched < WATCHER_GRACE_MS;
  }

  /** Spends the grant for this call, if there is one, and gives its id. */
  takeGrant(digest: string): string | undefined {
    const entry = this.#find(digest, 'approved');
    if (!entry || this.#changing.has(entry.approval.id)) return undefined;
    if (entry.approval.decision?.scope !== 'session')
      this.#save({ ...entry, approval: { ...entry.approval, status: 'used' } });
    return entry.approval.id;
  }

  /** The pending approval for this call, which is opened if need be. `undefined` when the queue is full. */
  async request(
    digest: string,
    session: string,
    describe: () => HeldCall,
  ): Promise<ApprovalRequest | undefined> {
    const shared = this.#find(digest, 'pending');
    if (shared) return shared.approval;
    const pending = this.#having('pending');
    const inSession = pending.filter((other) => other.session === session);
    if (pending.length >= MAX_PENDING || inSession.length >= MAX_PENDING_PER_SESSION) return undefined;

    const approval: ApprovalRequest = {
      id: randomBytes(10).toString('hex'),
      status: 'pending',
      requestedAt: fromNow(0),
      expiresAt: fromNow(LIFETIME_MS.pending),
      earlierRejection: this.#find(digest, 'rejected')?.approval.decision,
      ...describe(),
    };
    // Saved before it is recorded, so that a repeat which arrives meanwhile shares it.
    const entry = { v: 1 as const, digest, session, approval };
    this.#save(entry);
    try {
      await this.record('requested', approval);
    } catch (error) {
      this.store.remove(entry);
      this.#changes.announce();
      throw error;
    }
    return approval;
  }

  /** Like `outcome`, for the call itself: approvers see that it is waiting. */
  async hold(id: string, milliseconds: number, signal?: AbortSignal): Promise<ApprovalRequest> {
    const held = { id };
    this.#held.add(held);
    this.#changes.announce();
    try {
      return await this.outcome(id, milliseconds, signal);
    } finally {
      this.#held.delete(held);
      this.#changes.announce();
    }
  }

  async outcome(id: string, milliseconds: number, signal?: AbortSignal): Promise<ApprovalRequest> {
    await this.#changes.until(() => this.store.get(id)?.approval.status !== 'pending', milliseconds, signal);
    const entry = this.#get(id);
    return { ...entry.approval, status: statusOf(entry) };
  }

  list(status: ApprovalStatus | 'all'): ApprovalList {
    const held = new Set([...this.#held].map(({ id }) => id));
    const approvals = (status === 'all' ? this.store.all() : this.#having(status)).map((entry) => ({
      ...entry.approval,
      status: statusOf(entry),
      waiting: held.has(entry.approval.id),
    }));
    return { approvals, version: this.#changes.version };
  }

  async watch(version: string | undefined, milliseconds: number, signal: AbortSignal): Promise<void> {
    if (this.#changes.stopped) throw new HookgateError('unavailable', 'The gateway is stopping.');
    this.#watchers++;
    await this.#changes.until(() => this.#changes.version !== version, milliseconds, signal);
    this.#watchers--;
    this.#lastWatched = performance.now();
  }

  async decide(id: string, verb: Verb, choice: Choice): Promise<ApprovalRequest> {
    const entry = this.#get(id);
    if (!isLocal(entry))
      throw new HookgateError(
        'forbidden',
        `Fleet policy reserves approval ${id} for the hub's administrators, who decide it in the hub's console or with --hub.`,
      );
    if (this.#changing.has(id))
      throw new HookgateError('conflict', `Someone else is deciding approval ${id}.`);
    const approval = decided({ ...entry.approval, status: statusOf(entry) }, verb, choice);
    return this.#change(entry, approval.status, approval);
  }

  /** Whether the hub has yet to close one of the approvals that are reserved for it. */
  get awaitsHub(): boolean {
    return this.store.all().some((entry) => !isLocal(entry) && isOpen(entry.approval));
  }

  /** Copies and records what the hub says of a reserved approval. One that is new here needs what was `asked`. */
  mirror(state: ApprovalState, asked?: { digest: string; call: HeldCall }): Promise<void> {
    const copy = async () => {
      let entry = this.store.get(state.id);
      if (!entry && asked) {
        const approval = { ...asked.call, ...state, status: 'pending' as const, decision: undefined };
        await this.record('requested', approval);
        this.#save((entry = { v: 1, digest: asked.digest, session: '', approval }));
      }
      // Answers can overtake one another, and an approval never goes back.
      if (!entry || isLocal(entry) || !isOpen(entry.approval)) return;
      if (state.status === 'pending' || state.status === entry.approval.status) return;
      const approval = { ...entry.approval, ...state };
      if (entry.approval.status === 'pending' && state.decision?.scope)
        await this.record('approved', approval);
      if (state.status !== 'approved' && state.status !== 'used') await this.record(state.status, approval);
      this.#save({ ...entry, approval });
    };
    return (this.#mirroring = this.#mirroring.then(copy, copy));
  }

  /** Records what has lapsed, and forgets the oldest of what is closed. Nothing depends on it for safety. */
  async sweep(): Promise<void> {
    const lapsed = this.store
      .all()
      .filter((entry) => hasLapsed(entry) && !this.#changing.has(entry.approval.id));
    await Promise.all(lapsed.map((entry) => this.#change(entry, 'expired')));
    const closed = this.store.all().filter((entry) => !isOpen(entry.approval));
    for (const entry of closed.slice(0, -CLOSED_KEPT)) this.store.remove(entry);
  }

  /** Lets go of every held call and watcher, so that a shutdown need not wait for them. */
  stopWaiting(): void {
    this.#changes.stop();
    this.#stop.abort();
  }

  async #change(
    entry: Entry,
    status: ApprovalEvent & ApprovalStatus,
    changes: Partial<ApprovalRequest> = {},
  ) {
    const approval = { ...entry.approval, ...changes, status };
    this.#changing.add(approval.id);
    try {
      await this.record(status, approval);
    } finally {
      this.#changing.delete(approval.id);
    }
    this.#save({ ...entry, approval });
    return approval;
  }

  #save(entry: Entry): void {
    this.store.save(entry);
    this.#changes.announce();
  }

  #having(status: ApprovalStatus): Entry[] {
    return this.store.all().filter((entry) => statusOf(entry) === status);
  }

  #find(digest: string, status: ApprovalStatus): Entry | undefined {
    return this.store
      .all()
      .findLast((entry) => entry.digest === digest && statusOf(entry) === status && isLocal(entry));
  }

  #get(id: string): Entry {
    const entry = this.store.get(id);
    if (entry) return entry;
    throw noSuchApproval();
  }
}
