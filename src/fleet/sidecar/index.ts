// Every start loads this file. The protocol and the loops are imported only on an enrolled machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { oneAtATime } from '../../support/one-at-a-time.js';
import { HookgateError } from '../../errors.js';
import { readCursor } from './cursor.js';
import { ENROLMENT_FILE, readEnrolment, type Enrolment } from './enrolment.js';
import { keepHostReport, type HostReport } from './host-reports.js';
import type { Invitation } from './join.js';
import type { Link } from './link.js';
import { releaseProblem, type FleetStatus, type SidecarParts } from './parts.js';

/** How long an enrolment waits for the hub, and then for the fleet's policy. */
const PATIENCE_MS = 20_000;
const RETRY_MS = 1000;

/** The last record that retention may remove: on an enrolled machine, none that the hub lacks. */
export async function lastShipped({ state, audit }: Pick<SidecarParts, 'state' | 'audit'>): Promise<number> {
  const enrolment = readEnrolment(state);
  if (!enrolment) return Infinity;
  const { after } = readCursor(state, { fleetId: enrolment.fleetId, logId: (await audit.head()).logId });
  return after > audit.size ? 0 : after;
}

/** A gateway's membership of a fleet. Without one it does nothing. */
export class Sidecar {
  private link?: Link;
  private readonly inTurn = oneAtATime();

  private constructor(private readonly parts: SidecarParts) {}

  /** Waits for the hub only with an `invitation`, and then until the fleet's policy is in force. */
  static async start(parts: SidecarParts, invitation?: Invitation): Promise<Sidecar> {
    const sidecar = new Sidecar(parts);
    const enrolment = readEnrolment(parts.state);
    if (invitation) await sidecar.startInvited(invitation);
    else if (enrolment) void (await sidecar.follow(enrolment)).sync();
    return sidecar;
  }

  status(): FleetStatus | undefined {
    return this.link?.status();
  }

  enrol(invitation: Invitation): Promise<FleetStatus> {
    return this.inTurn(async () => {
      const link = await this.follow(await this.join(invitation));
      await Promise.race([link.sync(), sleep(PATIENCE_MS, undefined, { ref: false })]);
      return link.status();
    });
  }

  /** Unless it is forced, it leaves only once the hub has every record, that of the leaving included. */
  leave({ force = false }): Promise<FleetStatus> {
    return this.inTurn(async () => {
      const { state, audit, policy } = this.parts;
      const { link } = this;
      if (!link) throw new HookgateError('not_found', 'This machine is not enrolled in a fleet.');
      const mayLeave = force || (await link.flush());
      const { hub, fleetId, machineId, problem = 'It is slow to answer.' } = link.status();
      if (!mayLeave)
        throw new HookgateError(
          'unavailable',
          `The hub cannot be told: ${problem}\nTo leave all the same, add --force.`,
        );
      await audit.event('sidecar.left', { hub, fleetId, machineId, forced: force });
      await link.finish({ stopping: true, left: true });
      const status = link.status();
      this.link = undefined;
      state.remove(ENROLMENT_FILE);
      await policy.poll(undefined);
      return status;
    });
  }

  reportHosts(report: HostReport): void {
    keepHostReport(this.parts.state, this.parts.redactor.value(report));
    this.link?.report();
  }

  /** Ships what is left, for a bounded time. `status` then says what remains. */
  close(): Promise<void> {
    return this.inTurn(async () => this.link?.finish({ stopping: true }));
  }

  private async join(invitation: Invitation, signal = AbortSignal.timeout(PATIENCE_MS)): Promise<Enrolment> {
    const { state, audit } = this.parts;
    const { join } = await import('./join.js');
    const before = readEnrolment(state);
    const enrolment = await join(state, invitation, signal);
    const { hub, fleetId, machineId, ring, token, policyKey } = enrolment;
    if (token !== before?.token || policyKey !== before.policyKey)
      await audit.event('sidecar.enrolled', { hub, fleetId, machineId, ring, auditOnly: !policyKey });
    return enrolment;
  }

  private async follow(enrolment: Enrolment, invitation?: Invitation): Promise<Link> {
    const [{ Link }, { logId }] = await Promise.all([import('./link.js'), this.parts.audit.head()]);
    await this.link?.abandon();
    const renew = invitation && ((signal: AbortSignal) => this.join(invitation, signal));
    return (this.link = new Link(this.parts, enrolment, logId, renew));
  }

  private async startInvited(invitation: Invitation): Promise<void> {
    const { state, policy } = this.parts;
    const { hasAccepted } = await import('./join.js');
    const deadline = AbortSignal.timeout(PATIENCE_MS);
    let enrolment = hasAccepted(state, invitation) ? readEnrolment(state) : undefined;
    // A restart that has the fleet's policy at hand does not depend on the hub.
    if (enrolment && (policy.status().release || !enrolment.policyKey))
      return void (await this.follow(enrolment, invitation)).sync();

    while (!enrolment)
      enrolment = await this.join(invitation, deadline).catch(async (error: unknown) => {
        if (!(error instanceof HookgateError) || error.code !== 'unavailable') throw error;
        await sleep(RETRY_MS);
        if (deadline.aborted) throw error;
        return undefined;
      });

    const link = await this.follow(enrolment, invitation);
    const giveUpAt = performance.now() + PATIENCE_MS;
    for (;;) {
      await Promise.race([link.sync(), sleep(giveUpAt - performance.now(), undefined, { ref: false })]);
      const status = link.status();
      const problem = releaseProblem(status);
      if (!problem || status.release) return;
      if (status.shutOut || status.refusal?.serial || performance.now() + RETRY_MS > giveUpAt) {
        await link.finish({ stopping: true });
        throw new HookgateError(
          'unavailable',
          `The fleet's policy is not in force, so the gateway does not start. ${problem}`,
        );
      }
      await sleep(RETRY_MS);
    }
  }
}
