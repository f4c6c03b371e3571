import * as z from 'zod';
import { auditQuerySchema, type AuditFilter } from '../../audit/filter.js';
import { readRecord, auditRecordSchema } from '../../audit/record.js';
import { HookgateError } from '../../errors.js';
import { manifestSchema, readManifest, readRows, rowsSchema } from '../../fleet/hub/evidence.js';
import { logsOfMachines, ownersOf } from '../../fleet/hub/log-owners.js';
import { nameSchema, PATHS } from '../../fleet/protocol.js';
import type { Redactor } from '../../secrets/index.js';
import { exportRoute } from '../routes/audit.js';
import { hubRoute, shared } from './route.js';

const pageSchema = z.object({
  records: z.array(auditRecordSchema),
  nextCursor: z.string().optional().describe('Absent on the last page.'),
  places: z.array(z.int()).describe("Each record's place in order of arrival, which can be a `cursor`."),
  machines: z
    .record(z.string(), z.object({ id: z.string(), name: z.string() }))
    .describe("By `logId`. The hub's own events have none."),
});
export type FleetAuditPage = z.infer<typeof pageSchema>;

/** A secret's placeholder is keyed on each machine, so this search would find nothing and seem to clear the fleet. */
function refuseSecrets({ text = [] }: AuditFilter, redactor: Redactor): void {
  if ([text].flat().some((phrase) => redactor.text(phrase) !== phrase))
    throw new HookgateError(
      'invalid_request',
      'text: a hub cannot search for a secret, because each machine redacts with a key of its own. Run `hookgate audit list --secret` on the machines.',
    );
}

const sharedExport = shared(exportRoute, 'viewer');

export const auditRoutes = [
  hubRoute({
    method: 'get',
    path: '/v1/audit',
    summary: "Search the fleet's audit, a page at a time",
    access: 'viewer',
    query: auditQuerySchema.extend({
      machine: z
        .union([nameSchema, z.array(nameSchema).max(100)])
        .optional()
        .describe("a machine's id or name"),
    }),
    reply: pageSchema,
    async handle({
      gateway: { db, audit, redactor },
      query: { machine, ...query },
    }): Promise<FleetAuditPage> {
      refuseSecrets(query, redactor);
      if (machine !== undefined) {
        const isWanted = (log: string) => query.log === undefined || [query.log].flat().includes(log);
        query.log = (await logsOfMachines(db, [machine].flat())).filter(isWanted);
        if (query.log.length === 0) return { records: [], places: [], machines: {} };
      }
      const page = await audit.storedPage(query);
      const records = page.records.map(readRecord);
      const machines = await ownersOf(db, [...new Set(records.map(({ logId }) => logId))]);
      return { ...page, records, places: page.records.map(({ seq }) => seq), machines };
    },
  }),
  hubRoute({
    ...sharedExport,
    handle(exchange) {
      refuseSecrets(exchange.query as AuditFilter, exchange.gateway.redactor);
      return sharedExport.handle(exchange);
    },
  }),
];

const place = z.coerce.number().int().nonnegative();

/** Like the fleet's other routes, these need nothing of a hub but its database. */
export const evidenceRoutes = [
  hubRoute({
    method: 'get',
    path: PATHS.evidence,
    summary: 'Every log with its key and checkpoints, every machine and every release, at one moment',
    access: 'viewer',
    reply: manifestSchema,
    handle: ({ gateway }) => readManifest(gateway.db),
  }),
  hubRoute({
    method: 'get',
    path: PATHS.evidenceRows,
    summary: 'The next records as they are stored, in order of arrival',
    access: 'viewer',
    query: z.strictObject({ after: place, through: place }),
    reply: rowsSchema,
    handle: async ({ gateway, query }) => ({ rows: await readRows(gateway.db, query.after, query.through) }),
  }),
];
