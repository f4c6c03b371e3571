import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { unpackBundle } from '../../policy/bundle.js';
import { listedExceptionSchema, listExceptions, type ListedException } from '../../policy/exceptions.js';
import { releaseListSchema, releaseSchema, type Release } from '../protocol.js';
import { verifierOf } from './arrival.js';
import type { Branch } from './branch.js';
import { hubRow, type HubDatabase } from './database.js';
import { fleetOverview, fleetSchema } from './overview.js';
import { bundleOf, listReleases } from './releases.js';

// What a reader needs to verify the hub's records for themselves. None of it comes through the search index.

const PAGE_RECORDS = 2000;
const PAGE_BYTES = 16_000_000;

const logSchema = z.object({
  number: z.int().describe('The `log` of its rows.'),
  logId: z.string(),
  machineId: z.string(),
  key: z.string(),
  branches: z.array(
    z.object({
      held: z.int(),
      lastLeaf: z.string().optional(),
      checkpoint: z.string().optional(),
      awaited: z.string().optional().describe('A checkpoint whose records are still arriving.'),
      damaged: z.boolean().optional().describe("The machine's own copy was broken beyond the checkpoint."),
      withheld: z
        .array(z.object({ seq: z.int(), leaf: z.string() }))
        .optional()
        .describe('Too large to ship.'),
    }),
  ),
});
export type EvidenceLog = z.infer<typeof logSchema>;

export const manifestSchema = z.object({
  size: z.int().describe('The records that the hub has counted.'),
  last: z.int().describe('The place of its last row.'),
  events: z
    .object({ held: z.int(), lastLeaf: z.string().optional() })
    .describe("The hub's own log, number 0."),
  logs: z.array(logSchema),
  fleet: fleetSchema,
  policyKey: releaseListSchema.shape.policyKey,
  releases: z.array(releaseSchema.extend({ exceptions: z.array(listedExceptionSchema).optional() })),
});
export type Manifest = z.infer<typeof manifestSchema>;

export const rowsSchema = z.object({
  rows: z.array(z.object({ place: z.int(), log: z.int(), seq: z.int(), body: z.string() })),
});
export type Row = z.infer<typeof rowsSchema>['rows'][number];

async function logsOf(db: HubDatabase): Promise<EvidenceLog[]> {
  const rows = await db
    .selectFrom('logs')
    .innerJoin('machines', 'machines.id', 'logs.machine')
    .leftJoin('branches', 'branches.log', 'logs.key')
    .select(['logs.key', 'logs.id', 'machine', 'audit_key', 'state'])
    .orderBy('logs.key')
    .orderBy('branch')
    .execute();
  const logs = new Map<number, EvidenceLog>();
  for (const { key: number, id: logId, machine: machineId, audit_key, state } of rows) {
    const log = logs.get(number) ?? {
      number,
      logId,
      machineId,
      key: verifierOf(audit_key, logId).text,
      branches: [],
    };
    logs.set(number, log);
    if (!state) continue;
    const { held, lastLeaf, verified, awaited, damaged, withheld } = JSON.parse(state) as Branch;
    log.branches.push({
      held,
      lastLeaf,
      checkpoint: verified?.note,
      awaited: awaited[0]?.note,
      damaged,
      withheld,
    });
  }
  return [...logs.values()];
}

const exceptionsByDigest = new LRUCache<string, ListedException[]>({ max: 10_000 });

/** `undefined` for a bundle that cannot be read. */
async function exceptionsOf(db: HubDatabase, release: Release): Promise<ListedException[] | undefined> {
  if (!exceptionsByDigest.has(release.digest)) {
    const bundle = await unpackBundle(await bundleOf(db, release)).catch(() => undefined);
    if (bundle) exceptionsByDigest.set(release.digest, listExceptions(bundle.data.hookgate.settings));
  }
  return exceptionsByDigest.get(release.digest);
}

/** The hub at one moment. Rows up to `last` never change, so they can be read at leisure. */
export async function readManifest(db: HubDatabase): Promise<Manifest> {
  const { releases, ...manifest } = await db
    .transaction()
    .setIsolationLevel('repeatable read')
    .execute(async (tx) => {
      const { size, events, last_event_leaf } = await hubRow(tx);
      const newest = tx.selectFrom('records').select(sql<number>`coalesce(max(seq), 0)`.as('last'));
      const { policyKey, releases: all } = await listReleases(tx);
      return {
        size,
        ...(await newest.executeTakeFirstOrThrow()),
        events: { held: events, lastLeaf: last_event_leaf ?? undefined },
        logs: await logsOf(tx),
        fleet: await fleetOverview(tx, true),
        policyKey,
        releases: all,
      };
    });
  const described: Manifest['releases'] = [];
  for (const release of releases) described.push({ ...release, exceptions: await exceptionsOf(db, release) });
  return { ...manifest, releases: described };
}

/** The next rows as they are stored, in order of arrival. */
export async function readRows(db: HubDatabase, after: number, through: number): Promise<Row[]> {
  const { rows } = await sql<Row>`
    SELECT seq AS place, log, log_seq AS seq, body FROM (
      SELECT *, sum(octet_length(body)) OVER (ORDER BY seq) - octet_length(body) AS bytes_before
      FROM (SELECT * FROM records WHERE seq > ${after} AND seq <= ${through} ORDER BY seq LIMIT ${PAGE_RECORDS}) page
    ) measured
    WHERE bytes_before < ${PAGE_BYTES} ORDER BY place`.execute(db);
  return rows;
}
