import { stringify } from 'node:querystring';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../../src/fleet/hub/database.js';
import { fleetStore } from '../../../src/fleet/hub/store.js';
import { expectPlainScan, SAMPLE } from '../../audit/search-suite.js';
import { numbered, scratchAudit } from '../../audit/support.js';
import { query } from './postgres.js';
import { eventually, startHub, usePostgres } from './support.js';

const postgres = usePostgres();

test("searches and counts over several machines' logs are those of one gateway's audit", async () => {
  const hub = await startHub(await postgres.createDatabase());
  const machines = [await hub.enrol('a'), await hub.enrol('b'), await hub.enrol('c')];
  for (let turn = 0; turn * 150 < SAMPLE.length; turn++)
    await hub.ship(machines[turn % 3].append(SAMPLE.slice(turn * 150, (turn + 1) * 150)));
  await eventually(async () =>
    expect(await query(hub.database, 'SELECT DISTINCT segment FROM search_index')).toHaveLength(3),
  );

  await expectPlainScan(({ cursor, ...filter }) =>
    hub.ok(`/v1/audit?${stringify({ ...filter, kind: 'decision', ...(cursor && { cursor }) })}`),
  );
  const csv = await hub.ok(`/v1/audit/export?format=csv&log=${machines[1].logId}`);
  expect(csv.split('\r\n').slice(0, 2)).toEqual([
    expect.stringMatching(/,logId,id$/),
    expect.stringContaining(`,"${machines[1].logId}",`),
  ]);
  expect(await hub.bodies(machines[1])).toEqual(machines[1].records.map(({ body }) => body));
  expect((await hub.ok('/v1/audit?text=%00%27%5C')).records).toEqual([]);
  for (const path of ['/v1/audit', '/v1/audit/export'])
    expect(await hub.send(`${path}?text=ls&text=${'AKIA'}IOSFODNN7QWERTYU`)).toMatchObject({
      status: 400,
      body: { detail: expect.stringMatching(/^(?!.*AKIA).*cannot search for a secret/) },
    });

  const store = fleetStore(await openDatabase(hub.database));
  onTestFinished(() => store.close());
  const weeks = { start: Date.UTC(2026, 0, 5), width: 7 * 86_400_000, count: 12 };
  expect(await store.summary(weeks)).toEqual(await (await scratchAudit(SAMPLE)).log.summary(weeks));
});

test('a segment of huge records gets a small index, and can still be searched', async () => {
  const hub = await startHub(await postgres.createDatabase());
  const machine = await hub.enrol('a');
  await hub.ship(machine.append(numbered(9, () => ({ message: 'x'.repeat(8_000_000) }))), 1);
  await hub.ship(machine.append(numbered(2048)));
  const fieldsOf = (segment) =>
    query(hub.database, 'SELECT field FROM search_index WHERE segment = $1 ORDER BY 1', [segment]);
  await eventually(async () => expect(await fieldsOf(1)).toContainEqual({ field: 'text' }));
  expect((await fieldsOf(0)).map(({ field }) => field)).toEqual(['effect', 'kind', 'time']);
  expect((await hub.ok('/v1/audit?text=echo 777')).records).toMatchObject([{ subject: 'echo 777' }]);
});
