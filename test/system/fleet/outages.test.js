import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { connect, hubRow, isOutage } from '../../../src/fleet/hub/database.js';
import { change } from '../../../src/fleet/hub/ledger.js';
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

test('a change that the database is too slow for is never committed by a later one', async () => {
  const { database } = await startHub(await postgres.createDatabase());
  const db = connect(database, 1000);
  onTestFinished(() => db.destroy());
  const stalled = change(db, async (tx) => {
    await sql`UPDATE hub SET forwarded = 7`.execute(tx);
    await sql`SELECT pg_sleep(2.5)`.execute(tx);
  });
  expect(isOutage(await stalled.catch((error) => error))).toBe(true);
  await eventually(() => change(db, (_tx, ledger) => ledger.event('fleet.tested', {})));
  expect(await hubRow(db)).toMatchObject({ forwarded: 0, events: 2 });
});

test('a burst of enrolments is served in full', async () => {
  const hub = await startHub(await postgres.createDatabase());
  const invite = await hub.invite({ reusable: true });
  const machines = Array.from({ length: 100 }, (_, index) => new SimulatedMachine(`runner-${index}`));
  await Promise.all(machines.map((machine) => hub.ok(PATHS.enrol, machine.enrolment(), invite)));
  expect((await hub.ok(PATHS.fleet)).machines).toHaveLength(100);
});
