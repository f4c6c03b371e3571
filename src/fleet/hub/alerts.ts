import * as z from 'zod';
import type { Arrival } from './arrival.js';
import { ALERT_KINDS, type AlertKind } from './branch.js';
import type { HubDatabase } from './database.js';
import { found, newId } from './ids.js';
import { change, type Author, type Ledger } from './ledger.js';

const ALERT_EVENT = 'fleet.alert';

export const alertSchema = z.object({
  id: z.string(),
  machineId: z.string(),
  logId: z.string(),
  kind: z.enum(ALERT_KINDS),
  message: z.string(),
  raisedAt: z.iso.datetime(),
});
export type Alert = z.infer<typeof alertSchema>;

/** A log has one open alert of a kind, however often its machine repeats itself. */
export async function raiseAlert(
  tx: HubDatabase,
  ledger: Ledger,
  { machine, logId }: Arrival,
  kind: AlertKind,
  message: string,
): Promise<void> {
  const raised = await tx
    .insertInto('alerts')
    .values({ id: newId(), machine: machine.id, log_id: logId, kind, message })
    .onConflict((conflict) => conflict.doNothing())
    .returning('id')
    .executeTakeFirst();
  const details = { id: raised?.id, kind, machineId: machine.id, machine: machine.name, logId };
  if (raised) ledger.event(ALERT_EVENT, details, { user: machine.user, message });
}

/** Oldest first. The audit keeps the acknowledged ones too. */
export async function openAlerts(db: HubDatabase): Promise<Alert[]> {
  const rows = await db
    .selectFrom('alerts')
    .select(['id', 'machine as machineId', 'log_id as logId', 'kind', 'message', 'raised_at'])
    .where('acknowledged_by', 'is', null)
    .orderBy('raised_at')
    .execute();
  return rows.map(({ raised_at, ...alert }) => ({ ...alert, raisedAt: raised_at.toISOString() }));
}

export function acknowledgeAlert(db: HubDatabase, id: string, author: Author): Promise<void> {
  return change(db, async (tx, ledger) => {
    const alert = await tx
      .updateTable('alerts')
      .set({ acknowledged_by: author.by })
      .where('id', '=', id)
      .where('acknowledged_by', 'is', null)
      .returning(['id', 'kind', 'machine as machineId'])
      .executeTakeFirst();
    ledger.event('fleet.alert_acknowledged', { ...found(alert, 'open alert'), ...author });
  });
}
