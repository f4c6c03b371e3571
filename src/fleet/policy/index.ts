// Every start loads this file. Keys, signatures and the protocol are imported only on an enrolled machine.
import { messageOf } from '../../errors.js';
import type { FleetSide } from '../../policy/judge.js';
import { oneAtATime } from '../../support/one-at-a-time.js';
import type { StateDirectory } from '../../state/directory.js';
import type { Heartbeat } from '../protocol.js';
import { readEnrolment, type Enrolment } from '../sidecar/enrolment.js';
import { Refusal } from './refusal.js';
import type { OpenRelease, Trust } from './release.js';
import type { FleetPolicyReport } from './report.js';

/** A release that did not load may have met a busy machine, so it gets another try. */
const RETRY_REFUSED_MS = 600_000;

const trustOf = (enrolment?: Enrolment): Trust | undefined =>
  enrolment?.policyKey ? { fleetId: enrolment.fleetId, policyKey: enrolment.policyKey } : undefined;

/** The fleet's policy on one machine: the last release that was verified, which outlasts restarts and outages. */
export class FleetPolicy implements FleetSide {
  /** Set while the machine should have a release and cannot show one. Every call is then refused. */
  obstacle: string | undefined;
  #trust: Trust | undefined;
  #held: OpenRelease | undefined;
  /** Why the store shows neither a release nor that the hub has none. */
  #missing: string | undefined;
  #refusal: Refusal | undefined;
  /** The last offer that was examined, which need not be sent again. */
  #seen: { etag?: string; ring: string; until: number } | undefined;
  readonly #inTurn = oneAtATime();
  readonly #closing = new AbortController();

  private constructor(
    private readonly state: StateDirectory,
    private readonly report?: FleetPolicyReport,
  ) {}

  /** Takes up the stored release. It writes nothing and calls no one, so it also serves without a gateway. */
  static async open(state: StateDirectory, report?: FleetPolicyReport): Promise<FleetPolicy> {
    const fleet = new FleetPolicy(state, report);
    await fleet.#follow(trustOf(readEnrolment(state)));
    await fleet.#closeIfMissing();
    return fleet;
  }

  get current() {
    return this.#held?.policy;
  }

  /** For the heartbeat. */
  status(): Pick<Heartbeat, 'release' | 'refusal'> {
    const note = this.#held?.note;
    const reason = [this.#refusal?.message, this.obstacle].filter(Boolean).join('. ');
    return {
      release: note && { serial: note.serial, revision: note.revision },
      refusal: reason ? { serial: this.#refusal?.serial, reason } : undefined,
    };
  }

  /**
   * One round. With `undefined` the machine has left its fleet, and the policy is dropped. Throws when the hub or
   * the disk fails, but not for a refused release, which `status` shows.
   */
  poll(enrolment: Enrolment | undefined): Promise<void> {
    return this.#inTurn(() => this.#round(enrolment));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#inTurn(() => {});
  }

  async #follow(trust: Trust | undefined): Promise<void> {
    if (trust?.fleetId === this.#trust?.fleetId && trust?.policyKey === this.#trust?.policyKey) return;
    let stored: OpenRelease | undefined;
    let missing: string | undefined;
    if (trust) {
      const { loadRelease, RELEASE_FILE } = await import('./store.js');
      try {
        stored = await loadRelease(this.state, trust);
      } catch (error) {
        missing = `This machine is enrolled in a fleet, and cannot use the fleet's policy in ${this.state.file(RELEASE_FILE)}: ${messageOf(error)}. Calls are refused until a running gateway has fetched it from the hub.`;
      }
    }
    await this.#activate(stored);
    [this.#trust, this.#missing, this.#refusal, this.#seen] = [trust, missing, undefined, undefined];
  }

  async #closeIfMissing(): Promise<void> {
    if (this.#missing) await this.#activate(undefined, this.#missing);
  }

  /** The record comes first: if it cannot be written, nothing changes. */
  async #activate(release: OpenRelease | undefined, obstacle?: string): Promise<void> {
    if (release === this.#held && obstacle === this.obstacle) return;
    await this.report?.changed({ note: release?.note, previous: this.#held?.note, obstacle });
    [this.#held, this.obstacle] = [release, obstacle];
  }

  async #round(enrolment: Enrolment | undefined): Promise<void> {
    const trust = trustOf(enrolment);
    await this.#follow(trust);
    // A machine that has only just enrolled has this one round to get its first release.
    if (enrolment && trust) await this.#fetch(enrolment, trust).finally(() => this.#closeIfMissing());
  }

  async #fetch(enrolment: Enrolment, trust: Trust): Promise<void> {
    const [{ inTime }, { download }, { acceptRelease }, { storeRelease }] = await Promise.all([
      import('../hub-call.js'),
      import('./download.js'),
      import('./release.js'),
      import('./store.js'),
    ]);
    if (!this.#missing) storeRelease(this.state, trust, this.#held?.served);

    const { ring } = enrolment;
    const seen = this.#seen?.ring === ring && performance.now() < this.#seen.until ? this.#seen : undefined;
    const offer = await inTime(this.#closing.signal, (signal) => download(enrolment, seen?.etag, signal));
    this.report?.polled();
    if (offer === 'unchanged') return;
    try {
      // A hub that has nothing to offer cannot take away what is in force.
      const release =
        offer === 'none' ? this.#held : await acceptRelease(offer.release, { ...trust, ring }, this.#held);
      storeRelease(this.state, trust, release?.served);
      await this.#activate(release);
      [this.#missing, this.#refusal] = [undefined, undefined];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.message !== this.#refusal?.message) await this.report?.refused(error);
      this.#refusal = error;
    }
    const until = this.#refusal ? performance.now() + RETRY_REFUSED_MS : Infinity;
    this.#seen = offer === 'none' ? undefined : { etag: offer.etag, ring, until };
  }
}
