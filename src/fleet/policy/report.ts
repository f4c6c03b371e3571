import type { Logger } from 'pino';
import type { Instruments } from '../../../plugins/metrics/instruments.js';
import type { AuditLog } from '../../audit/index.js';
import type { ReleaseNote } from '../protocol.js';
import { REFUSAL_KINDS, type Refusal } from './refusal.js';

export interface FleetPolicyReport {
  /** Runs before the change takes effect. */
  changed(change: { note?: ReleaseNote; previous?: ReleaseNote; obstacle?: string }): Promise<void>;
  refused(refusal: Refusal): Promise<void>;
  /** The hub has answered. */
  polled(): void;
}

/** Tells the audit, the metrics and the log what becomes of the fleet's policy. */
export function reportFleetPolicy(audit: AuditLog, instruments: Instruments, log: Logger): FleetPolicyReport {
  for (const reason of REFUSAL_KINDS) instruments.fleetPolicyRefusals.inc({ reason }, 0);
  return {
    async changed({ note, previous, obstacle }) {
      const previousSerial = previous?.serial;
      if (note) {
        const { serial, ring, revision, rollbackTo } = note;
        const details = { serial, ring, revision, rollbackTo, previousSerial };
        await audit.event('fleet.policy_activated', details);
        log.info(details, 'fleet policy activated');
      } else if (obstacle) {
        await audit.event('fleet.policy_missing', { problem: obstacle });
        log.error(obstacle);
      } else {
        await audit.event('fleet.policy_dropped', { previousSerial });
        log.warn('no fleet policy is in force');
      }
      instruments.fleetPolicyMissing.set(obstacle ? 1 : 0);
      instruments.fleetPolicySerial.reset();
      if (note) instruments.fleetPolicySerial.set({ revision: note.revision }, note.serial);
    },
    async refused({ kind, serial, message }) {
      await audit.event('fleet.policy_refused', { serial, kind, reason: message });
      instruments.fleetPolicyRefusals.inc({ reason: kind });
      log.error({ serial, problem: message }, 'fleet release refused');
    },
    polled: () => instruments.fleetPolicyPolled.setToCurrentTime(),
  };
}
