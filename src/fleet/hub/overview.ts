import { isDeepStrictEqual } from 'node:util';
import { sql } from 'kysely';
import * as z from 'zod';
import { HEARTBEAT_SECONDS, heartbeatSchema, releaseNoteSchema, RINGS, ringSchema } from '../protocol.js';
import type { Heartbeat } from '../protocol.js';
import { alertSchema, openAlerts } from './alerts.js';
import { verifierOf } from './arrival.js';
import type { Branch } from './branch.js';
import { hubRow, type HubDatabase } from './database.js';
import { found } from './ids.js';
import { IS_EXPIRED } from './machines.js';
import { releaseFor } from './releases.js';

const SILENT_AFTER_SECONDS = 10 * HEARTBEAT_SECONDS;

export const MACHINE_STATUSES = ['active', 'finished', 'expired', 'revoked'] as const;
export const MARKS = ['silent', 'stale', 'unhooked', 'alert', 'left'] as const;

export const fleetMachineSchema = heartbeatSchema
  .omit({ stopping: true })
  .partial({ version: true, platform: true, auditOnly: true })
  .extend({
    id: z.string(),
    name: z.string(),
    user: z.string(),
    ring: ringSchema,
    status: z
      .enum(MACHINE_STATUSES)
      .describe('`finished` is a short-lived machine that stopped in good order.'),
    marks: z.array(z.enum(MARKS)).describe('What needs attention.'),
    enrolledAt: z.iso.datetime(),
    lastContact: z.iso.datetime(),
    logIds: z.array(z.string()).describe("For the audit's `log` filter. The last is in use."),
  });
export type FleetMachine = z.infer<typeof fleetMachineSchema>;

export const fleetSchema = z.object({
  fleetId: z.string(),
  rings: z.partialRecord(ringSchema, releaseNoteSchema.pick({ serial: true, revision: true })),
  machines: z.array(fleetMachineSchema),
  alerts: z.array(alertSchema).describe('Those that no one has acknowledged.'),
});
export type Fleet = z.infer<typeof fleetSchema>;

function machineRows(db: HubDatabase) {
  return db
    .selectFrom('machines')
    .select(['id', 'name', 'user', 'ring', 'heartbeat', 'enrolled_at', 'last_contact', 'revoked_at'])
    .select([
      IS_EXPIRED.as('isExpired'),
      sql<boolean>`lifetime_seconds IS NOT NULL`.as('isShortLived'),
      sql<boolean>`last_contact < now() - ${SILENT_AFTER_SECONDS} * interval '1 second'`.as('isSilent'),
      sql<string[]>`ARRAY(SELECT id FROM logs WHERE machine = machines.id ORDER BY key)`.as('logIds'),
    ])
    .orderBy('name')
    .orderBy('id');
}
type MachineRow = Awaited<ReturnType<ReturnType<typeof machineRows>['execute']>>[number];

function statusOf({ revoked_at, isShortLived, heartbeat, isExpired }: MachineRow): FleetMachine['status'] {
  if (revoked_at) return 'revoked';
  if (isShortLived && heartbeat?.stopping && heartbeat.backlog === 0) return 'finished';
  return isExpired ? 'expired' : 'active';
}

function describe(row: MachineRow, due: Heartbeat['release'], hasAlert: boolean): FleetMachine {
  const { id, name, user, ring, logIds } = row;
  const { stopping: _stopping, hosts = [], backlog = 0, ...reported } = row.heartbeat ?? {};
  const status = statusOf(row);
  const isActive = status === 'active';
  const applies = {
    silent: isActive && row.isSilent,
    // Not "older": a machine that was moved out of the canary ring keeps a release that its ring never had.
    // Nor the serial alone, which a hub that was restored from a backup can give out again.
    stale: isActive && !isDeepStrictEqual(due, row.heartbeat?.release),
    unhooked: isActive && (hosts.length === 0 || hosts.some((host) => host.status !== 'enforcing')),
    alert: hasAlert,
    left: isActive && row.heartbeat?.left === true,
  };
  return {
    id,
    name,
    user,
    ring,
    status,
    marks: MARKS.filter((mark) => applies[mark]),
    hosts,
    backlog,
    ...reported,
    enrolledAt: row.enrolled_at.toISOString(),
    lastContact: row.last_contact.toISOString(),
    logIds,
  };
}

/** Machines that expired over a day ago are left out unless `all` is set, because CI makes them without end. */
export async function fleetOverview(db: HubDatabase, all = false): Promise<Fleet> {
  const rings: Fleet['rings'] = {};
  for (const ring of RINGS) {
    const release = await releaseFor(db, ring);
    if (release) rings[ring] = { serial: release.serial, revision: release.revision };
  }
  const alerts = await openAlerts(db);
  const alerted = new Set(alerts.map(({ machineId }) => machineId));
  const rows = await machineRows(db)
    .where(
      sql<boolean>`${all} OR lifetime_seconds IS NULL OR id = ANY(${[...alerted]})
        OR last_contact + (lifetime_seconds + 86400) * interval '1 second' > now()`,
    )
    .execute();
  const machines = rows.map((row) => describe(row, rings[row.ring], alerted.has(row.id)));
  return { fleetId: (await hubRow(db)).fleet_id, rings, machines, alerts };
}

export const logStateSchema = z.object({
  logId: z.string(),
  machineId: z.string(),
  key: z.string().describe('For `hookgate audit verify --key`.'),
  branches: z.array(
    z.object({
      records: z.int().describe('The `seq` that the hub has reached.'),
      verifiedThrough: z.int(),
      checkpoint: z.string().optional().describe('The newest that the records agreed with on arrival.'),
    }),
  ),
});

/** What is needed to verify the hub's copy of a log without trusting the hub. */
export async function logState(db: HubDatabase, logId: string): Promise<z.infer<typeof logStateSchema>> {
  const rows = await db
    .selectFrom('logs')
    .innerJoin('machines', 'machines.id', 'logs.machine')
    .innerJoin('branches', 'branches.log', 'logs.key')
    .select(['machine', 'audit_key', 'state'])
    .where('logs.id', '=', logId)
    .orderBy('branch')
    .execute();
  const branches = rows.map(({ state }) => {
    const { held, verified } = JSON.parse(state) as Branch;
    return { records: held, verifiedThrough: verified?.size ?? 0, checkpoint: verified?.note };
  });
  const { machine, audit_key } = found(rows[0], 'log');
  return { logId, machineId: machine, key: verifierOf(audit_key, logId).text, branches };
}
