import type { Logger } from 'pino';
import * as z from 'zod';
import type { AuditLog } from '../../audit/index.js';
import type { Redactor } from '../../secrets/index.js';
import type { StateDirectory } from '../../state/directory.js';
import type { FleetPolicy } from '../policy/index.js';

/** What a sidecar uses of its gateway. */
export interface SidecarParts {
  state: StateDirectory;
  audit: AuditLog;
  log: Logger;
  redactor: Redactor;
  policy: Pick<FleetPolicy, 'poll' | 'status'>;
  localRevision(): string;
}

export const fleetStatusSchema = z.object({
  hub: z.string(),
  fleetId: z.string(),
  machineId: z.string(),
  ring: z.string(),
  auditOnly: z.boolean().describe('It has no policy key, and takes no releases.'),
  shortLived: z.boolean(),
  release: z
    .object({ serial: z.int(), revision: z.string() })
    .optional()
    .describe('The fleet policy in force.'),
  refusal: z.object({ serial: z.int().optional(), reason: z.string() }).optional(),
  due: z.int().optional().describe("The serial of its ring's release, as the hub last gave it."),
  backlog: z.int().describe('Records that the hub has yet to accept.'),
  lastContact: z.iso.datetime().optional().describe('Since the gateway started.'),
  problem: z.string().optional().describe('Why the last exchange with the hub failed.'),
  shutOut: z.boolean().describe('The hub says that this machine was revoked, has expired or is unknown.'),
});
export type FleetStatus = z.infer<typeof fleetStatusSchema>;

/** Why the fleet's current release is not the one in force, if it is not. */
export function releaseProblem({
  auditOnly,
  release,
  refusal,
  due,
  problem,
  lastContact,
}: FleetStatus): string | undefined {
  if (auditOnly) return undefined;
  if (refusal) return problem ? `${refusal.reason} ${problem}` : refusal.reason;
  if (!lastContact) return problem ?? 'The hub has not answered yet.';
  if (due === undefined || due === release?.serial) return undefined;
  return problem ?? `Release ${due} has not arrived yet.`;
}
