import { randomBytes } from 'node:crypto';
import { HookgateError } from '../../src/errors.js';
import { Changes } from './changes.js';
import type { Actor, ApprovalList, ApprovalRequest, ApprovalStatus, HeldCall, Scope } from './schema.js';
import type { ApprovalStore, Entry } from './store.js';

const MINUTE_MS = 60_000;
const LIFETIME_MS = { pending: 60 * MINUTE_MS, once: 15 * MINUTE_MS, session: 12 * 60 * MINUTE_MS };
const MAX_PENDING = 500;
export const MAX_PENDING_PER_SESSION = 50;
const CLOSED_KEPT = 200;
/** A watcher still counts between two of its polls, and while its page reloads. */
const WATCHER_GRACE_MS = 2000;

export type Verb = 'approve' | 'reject' | 'revoke';
const TRANSITIONS = {
  approve: { from: 'pending', to: 'approved' },
  reject: { from: 'pending', to: 'rejected' },
  revoke: { from: 'approved', to: 'revoked' },
} as const;

export type ApprovalEvent = 'requested' | 'approved' | 'rejected' | 'revoked' | 'expired';

/** What the routes and the console need of a queue. */
export interface ApprovalDesk {
  list(status: ApprovalStatus | 'all'): ApprovalList;
  /** Waits for the list to change from `version`. Meanwhile someone is watching, so calls are held. */
  watch(version: string | undefined, milliseconds: number, signal: AbortSignal): Promise<void>;
  /** The approval, once it is no longer pending or the time is up. */
  outcome(id: string, milliseconds: number, signal?: AbortSignal): Promise<ApprovalRequest>;
  decide(
    id: string,
    verb: Verb,
    decision: Actor & { note?: string; scope?: Scope },
  ): Promise<ApprovalRequest>;
}

const isOpen = ({ approval: { status } }: Entry) => status === 'pending' || status === 'approved';
const hasLapsed = (entry: Entry) => isOpen(entry) && Date.parse(entry.approval.expiresAt) <= Date.now();
const statusOf = (entry: Entry): ApprovalStatus => (hasLapsed(entry) ? 'expired' : entry.approval.status);
const fromNow = (milliseconds: number) => new Date(Date.now() + milliseconds).toISOString();

export class ApprovalQueue implements ApprovalDesk {
  readonly #changes = new Changes();
  /** The ids whose next state is being recorded. */
  readonly #changing = new Set<string>();
  readonly #held = new Set<{ id: string }>();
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

  async decide(
    id: string,
    verb: Verb,
    { scope = 'once', ...decision }: Actor & { note?: string; scope?: Scope },
  ): Promise<ApprovalRequest> {
    const entry = this.#get(id);
    const { from, to } = TRANSITIONS[verb];
    if (this.#changing.has(id))
      throw new HookgateError('conflict', `Someone else is deciding approval ${id}.`);
    if (statusOf(entry) !== from)
      throw new HookgateError('conflict', `Cannot ${verb} ${id}: it is ${statusOf(entry)}, not ${from}.`);
    if (scope === 'session' && !entry.approval.taskId)
      throw new HookgateError(
        'invalid_request',
        'This call names no session, so it can only be approved once.',
      );

    const time = fromNow(0);
    return this.#change(
      entry,
      to,
      verb === 'approve'
        ? { decision: { ...decision, time, scope }, expiresAt: fromNow(LIFETIME_MS[scope]) }
        : { decision: { ...decision, time } },
    );
  }

  /** Records what has lapsed, and forgets the oldest of what is closed. Nothing depends on it for safety. */
  async sweep(): Promise<void> {
    const lapsed = this.store
      .all()
      .filter((entry) => hasLapsed(entry) && !this.#changing.has(entry.approval.id));
    await Promise.all(lapsed.map((entry) => this.#change(entry, 'expired')));
    const closed = this.store.all().filter((entry) => !isOpen(entry));
    for (const entry of closed.slice(0, -CLOSED_KEPT)) this.store.remove(entry);
  }

  /** Lets go of every held call and watcher, so that a shutdown need not wait for them. */
  stopWaiting(): void {
    this.#changes.stop();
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
    return this.store.all().findLast((entry) => entry.digest === digest && statusOf(entry) === status);
  }

  #get(id: string): Entry {
    const entry = this.store.get(id);
    if (entry) return entry;
    throw new HookgateError(
      'not_found',
      'There is no such approval. `hookgate approvals list` shows the ids.',
    );
  }
}
