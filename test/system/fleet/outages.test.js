import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { connect, isOutage } from '../../../src/fleet/hub/database.js';
import { PATHS } from '../../../src/fleet/protocol.js';
import { numbered } from '../../audit/support.js';
import { freePort } from './postgres.js';
import { eventually, SimulatedMachine, startHub, usePostgres } from './support.js';

const postgres = usePostgres();

test('no record is lost or doubled while a replica and PostgreSQL are killed in mid-shipment', async () => {
  const [database, port] = [await postgres.createDatabase(), await freePort()];
  const [doomed, survivor] = await Promise.all([startHub(database, { port }), startHub(database)]);
  const machines = await Promise.all(['a', 'b', 'c'].map((name) => survivor.enrol(name)));

  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const statuses = new Set();
  let setbacks = 0;
  const shipping = machines.map(async (machine) => {
    for (let turn = 0; !stop.signal.aborted; turn++) {
      const shipment = machine.append(numbered(3)).shipment(50);
      const reply = [doomed, survivor][turn % 2].send(PATHS.ship, shipment, machine.token);
      const { status, body } = await reply.catch(() => ({ status: 'no answer' }));
      statuses.add(status);
      if (status === 200 && body.after < machine.cursor.after) setbacks++;
      if (status === 200) machine.cursor = body;
      else await sleep(50);
    }
  });
  function progress() {
    const marks = machines.map(({ tree }) => tree.size + 30);
    return eventually(() =>
      expect(machines.filter(({ cursor }, at) => cursor.after < marks[at])).toEqual([]),
    );
  }

  await progress();
  doomed.child.kill('SIGKILL');
  await progress();
  await startHub(database, { port, account: doomed.account });
  await progress();

  await postgres.kill();
  await eventually(() => expect(statuses).toContain(503));
  expect([(await survivor.send('/healthz')).status, (await survivor.send('/readyz')).status]).toEqual([
    200, 503,
  ]);
  expect(await survivor.ok('/metrics')).toContain('hookgate_hub_database_up 0');
  await postgres.start();
  await progress();
  stop.abort();
  await Promise.all(shipping);

  expect(statuses).toEqual(new Set([200, 503, 'no answer']));
  // Sending again would hide the loss of a record that the hub had already accepted.
  expect(setbacks).toBe(0);
  for (const machine of machines) {
    await doomed.ship(machine);
    expect(await survivor.bodies(machine)).toEqual(machine.records.map(({ body }) => body));
  }
  expect((await survivor.ok(PATHS.fleet)).alerts).toEqual([]);
});

test('a connection on which the database falls silent is not used again', async () => {
  const db = connect(await postgres.createDatabase(), 2000);
  onTestFinished(() => db.destroy());
  const failure = await sql`SELECT pg_sleep(30)`.execute(db).catch((error) => error);
  expect(isOutage(failure)).toBe(true);
  expect((await sql`SELECT 1 AS one`.execute(db)).rows).toEqual([{ one: 1 }]);
});

test('a burst of enrolments is served in full', async () => {
  const hub = await startHub(await postgres.createDatabase());
  const invite = await hub.invite({ reusable: true });
  const machines = Array.from({ length: 100 }, (_, index) => new SimulatedMachine(`runner-${index}`));
  await Promise.all(machines.map((machine) => hub.ok(PATHS.enrol, machine.enrolment(), invite)));
  expect((await hub.ok(PATHS.fleet)).machines).toHaveLength(100);
});
