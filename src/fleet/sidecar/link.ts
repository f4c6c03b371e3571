import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { HookgateError } from '../../errors.js';
import { HOSTS } from '../../hosts/index.js';
import { VERSION } from '../../package.js';
import { tellHub } from '../hub-call.js';
import { HEARTBEAT_SECONDS, heartbeatReplySchema, PATHS, shipmentReplySchema } from '../protocol.js';
import type { Heartbeat } from '../protocol.js';
import { Chore } from './chore.js';
import { readCursor, saveCursor } from './cursor.js';
import { readEnrolment, writeEnrolment, type Enrolment } from './enrolment.js';
import { HostWatch } from './host-watch.js';
import type { SidecarParts, FleetStatus } from './parts.js';
import { Shipper } from './shipper.js';

const SHIP_EVERY_MS = 1000;
/** An idle machine sends its checkpoint this often, which is how a hub that was restored gets its records back. */
const CHECKPOINT_EVERY_MS = 5 * 60_000;
const DRAIN_MS = 5000;
/** For a machine that gets no second chance. This is within the 30 s that Kubernetes gives a pod. */
const LONG_DRAIN_MS = 20_000;
const DRAIN_RETRY_MS = 500;

export type LastWord = Pick<Heartbeat, 'stopping' | 'left'>;

const isShutOut = (error: unknown) => error instanceof HookgateError && error.code === 'unauthorized';

/** One enrolment's traffic with its hub. Nothing here is on the path of a verdict. */
export class Link {
  private lastContact?: Date;
  private due?: number;
  private shippedAt = -Infinity;
  private polledAt = -Infinity;
  private reportedBacklog = 0;
  private lastWord: LastWord = {};
  private readonly ended = new AbortController();
  private readonly shipper: Shipper;
  private readonly hosts: HostWatch;
  private readonly shipping: Chore;
  private readonly polling: Chore;
  private readonly beating: Chore;

  constructor(
    private readonly parts: SidecarParts,
    private enrolment: Enrolment,
    logId: string,
    /** Enrols again, for a machine that has its invite at hand. */
    private readonly renew?: (signal: AbortSignal) => Promise<unknown>,
  ) {
    const { state, audit } = parts;
    const scope = { fleetId: enrolment.fleetId, logId };
    this.hosts = new HostWatch(state, audit, HOSTS);
    this.shipper = new Shipper({
      log: audit,
      cursor: readCursor(state, scope),
      save: (cursor) => saveCursor(state, scope, cursor),
      send: (shipment) => this.tell(PATHS.ship, shipment, shipmentReplySchema),
    });
    const beatMs = 1000 * Math.min(HEARTBEAT_SECONDS, (enrolment.lifetimeSeconds ?? Infinity) / 3);
    this.shipping = this.chore('Shipping records', SHIP_EVERY_MS, () => this.ship());
    // Heartbeats and hints set off most polls.
    this.polling = this.chore('Fetching the fleet policy', CHECKPOINT_EVERY_MS, () => this.poll());
    this.beating = this.chore('Reporting to the hub', beatMs, () => this.beat());
  }

  /** One round of everything, after which each repeats by itself. It does not wait for a backlog. */
  async sync(): Promise<void> {
    this.shippedAt = -Infinity;
    void this.shipping.run();
    // First, because its reply gives the ring that a release must be for.
    await this.beating.run();
    await this.polling.run();
  }

  /** Ships what there is, and waits a bounded time for that. */
  async flush(): Promise<boolean> {
    this.shippedAt = -Infinity;
    const shipped = this.shipping.run().then(() => !this.shipping.failure);
    return Promise.race([shipped, sleep(LONG_DRAIN_MS, false, { ref: false })]);
  }

  report(): void {
    void this.beating.run();
  }

  status(): FleetStatus {
    const { hub, fleetId, machineId, ring, policyKey, lifetimeSeconds } = this.enrolment;
    const failure = this.beating.failure ?? this.shipping.failure ?? this.polling.failure;
    const { release, refusal } = this.parts.policy.status();
    return {
      hub,
      fleetId,
      machineId,
      ring,
      auditOnly: !policyKey,
      shortLived: lifetimeSeconds !== undefined,
      release,
      refusal,
      due: this.due,
      backlog: this.shipper.backlog,
      lastContact: this.lastContact?.toISOString(),
      problem: failure?.message,
      shutOut: isShutOut(failure),
    };
  }

  /** Ships what is left, for a bounded time, and stops. */
  async finish(lastWord: LastWord): Promise<void> {
    this.lastWord = lastWord;
    for (const chore of [this.shipping, this.polling, this.beating]) chore.stop();
    const isShortLived = this.enrolment.lifetimeSeconds !== undefined;
    const deadline = setTimeout(() => this.ended.abort(), isShortLived ? LONG_DRAIN_MS : DRAIN_MS);
    await this.shipping.run();
    // Any other machine sends the rest after its next start.
    while (isShortLived && this.shipper.backlog > 0 && !this.ended.signal.aborted) {
      if (isShutOut(this.shipping.failure)) {
        await this.beating.run();
        if (isShutOut(this.beating.failure)) break;
      }
      await sleep(DRAIN_RETRY_MS);
      await this.shipping.run();
    }
    await this.beating.run();
    clearTimeout(deadline);
    await this.abandon();
  }

  /** Stops at once. A shipment under way is sent again by whoever comes next. */
  async abandon(): Promise<void> {
    this.ended.abort();
    for (const chore of [this.shipping, this.polling, this.beating]) chore.stop();
    await Promise.all([this.shipping.run(), this.beating.run()]);
  }

  private chore(name: string, everyMs: number, work: () => Promise<void>): Chore {
    const { log } = this.parts;
    const chore: Chore = new Chore(
      everyMs,
      async () => {
        if (!this.ended.signal.aborted) await work();
        else if (chore.failure) throw chore.failure;
      },
      (failure) => {
        if (this.ended.signal.aborted) return;
        if (failure) log[isShutOut(failure) ? 'error' : 'warn'](`${name} failed: ${failure.message}`);
        else log.info(`${name} works again.`);
        // The others need not sit out their backoff, and a refused machine may be able to enrol again.
        if (!failure || isShutOut(failure))
          for (const other of [this.shipping, this.beating])
            if (other !== chore && Boolean(other.failure) === !failure) void other.run();
      },
    );
    return chore;
  }

  private async tell<Reply extends Pick<Enrolment, 'ring'> & { due?: number }>(
    path: string,
    body: object,
    schema: z.ZodType<Reply>,
  ) {
    const reply = await tellHub(this.enrolment, path, body, schema, this.ended.signal);
    this.lastContact = new Date();
    if (reply.ring !== this.enrolment.ring) {
      this.enrolment = { ...this.enrolment, ring: reply.ring };
      // A new enrolment may have been stored meanwhile.
      const { state } = this.parts;
      if (readEnrolment(state)?.token === this.enrolment.token) writeEnrolment(state, this.enrolment);
    }
    const isNews = reply.due !== this.due && reply.due !== this.parts.policy.status().release?.serial;
    this.due = reply.due;
    if (isNews) void this.polling.run();
    return reply;
  }

  private async ship(): Promise<void> {
    if (this.shipper.backlog === 0 && performance.now() - this.shippedAt < CHECKPOINT_EVERY_MS) return;
    const hadFailed = this.shipping.failure;
    await this.shipper.ship();
    this.shippedAt = performance.now();
    // The hub would go on showing the backlog of an outage, or one that has now gone.
    if (hadFailed || (this.reportedBacklog > 0 && this.shipper.backlog === 0)) this.report();
  }

  private async poll(): Promise<void> {
    const { policy } = this.parts;
    if (this.lastWord.stopping) return;
    this.polledAt = performance.now();
    const before = JSON.stringify(policy.status());
    await policy.poll(this.enrolment);
    if (JSON.stringify(policy.status()) !== before) this.report();
  }

  private async beat(): Promise<void> {
    const { policy, redactor } = this.parts;
    const hosts = await this.hosts.states();
    const { release, refusal } = policy.status();
    const heartbeat: Heartbeat = {
      version: VERSION,
      platform: `${process.platform}-${process.arch}`,
      hosts: redactor.value(hosts),
      localRevision: this.parts.localRevision(),
      release,
      refusal,
      auditOnly: !this.enrolment.policyKey,
      backlog: this.shipper.backlog,
      ...this.lastWord,
    };
    this.reportedBacklog = heartbeat.backlog;
    const send = () => this.tell(PATHS.heartbeat, heartbeat, heartbeatReplySchema);
    await send().catch(async (error: unknown) => {
      if (!this.renew || !isShutOut(error)) throw error;
      // Why the hub refuses the machine says more than why it refuses the invite.
      await this.renew(this.ended.signal).catch(() => Promise.reject(error as Error));
      return send();
    });
    if (performance.now() - this.polledAt > HEARTBEAT_SECONDS * 500) void this.polling.run();
  }
}
