import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { leafHash } from '../../../src/audit/merkle.js';
import { MAX_RECORD_BYTES, PATHS } from '../../../src/fleet/protocol.js';
import { decision, numbered, parseLines } from '../../audit/support.js';
import { scratchMachine } from '../../support/cli.js';
import { serveForTest } from '../../support/server.js';
import { query } from './postgres.js';
import { eventually, SimulatedMachine, startHub, usePostgres } from './support.js';

const postgres = usePostgres();
const newHub = async () => startHub(await postgres.createDatabase());
const bodiesOf = ({ records }) => records.map(({ body }) => body);
const kinds = async (hub, machine) => (await hub.alerts(machine)).map(({ kind }) => kind);

async function shipped(hub, count) {
  const machine = (await hub.enrol('laptop')).append(numbered(count));
  await hub.ship(machine);
  return machine;
}

test('lost, repeated and late requests to two replicas store each record once, and raise no alert', async () => {
  const first = await newHub();
  const hubs = [first, await startHub(first.database)];
  const step = fc.record({
    added: fc.nat(6),
    limit: fc.nat(5),
    fate: fc.constantFrom('answered', 'answered', 'reply lost', 'late', 'twice'),
    replica: fc.nat(1),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 12 }), async (steps) => {
    const machine = await first.enrol('laptop');
    const late = [];
    const send = (replica, shipment) => hubs[replica].ok(PATHS.ship, shipment, machine.token);
    for (const { added, limit, fate, replica } of steps) {
      const shipment = machine.append(numbered(added, () => ({ message: 'é\0\\"\u2028😀' }))).shipment(limit);
      if (fate === 'late') late.push(shipment);
      else if (fate === 'reply lost') await send(replica, shipment);
      else if (fate === 'twice')
        [machine.cursor] = await Promise.all([0, 0, 1].map((to) => send(to, shipment)));
      else machine.cursor = await send(replica, shipment);
    }
    await first.ship(machine);
    await Promise.all(late.map((shipment) => send(1, shipment)));
    expect(await first.bodies(machine)).toEqual(bodiesOf(machine));
    expect(await first.alerts(machine)).toEqual([]);
  });
  await fc.assert(property, { seed: 8, numRuns: 25 });
});

test('a rewritten log raises an alert, and the hub keeps both versions', async () => {
  const hub = await newHub();
  for (const [added, kind] of [
    [0, 'cut-short'],
    [4, 'rewritten'],
    [9, 'rewritten'],
  ]) {
    const original = await shipped(hub, 10);
    const rewritten = original.copy(6).append(numbered(added));
    await hub.ship(rewritten, 3);
    await hub.ship(rewritten.append(numbered(2)));
    expect(await kinds(hub, original)).toEqual([kind]);
    expect(await hub.bodies(original)).toEqual([...bodiesOf(original), ...bodiesOf(rewritten).slice(6)]);
  }

  const { alerts, machines } = await hub.ok(PATHS.fleet);
  expect(machines.every(({ marks }) => marks.includes('alert'))).toBe(true);
  expect((await hub.ok('/v1/audit?event=fleet.alert')).records).toHaveLength(3);
  expect(await hub.ok('/metrics')).toContain('hookgate_fleet_alerts_open{kind="rewritten"} 2');
  await hub.ok(`/v1/fleet/alerts/${alerts[0].id}/acknowledge`, {});
  expect((await hub.ok(PATHS.fleet)).alerts).toEqual(alerts.slice(1));
});

test('a checkpoint binds the records that had yet to be shipped', async () => {
  const hub = await newHub();
  const machine = await shipped(hub, 2);
  machine.cursor = await hub.ok(PATHS.ship, machine.append(numbered(5)).shipment(0), machine.token);
  await hub.ship(machine.copy(2).append(numbered(8)));
  expect(await kinds(hub, machine)).toEqual(['rewritten']);
});

test('two copies of a machine are a fork, and neither loses a record', async () => {
  const hub = await newHub();
  const original = await shipped(hub, 3);
  const clone = original.copy();
  for (let round = 0; round < 3; round++)
    for (const machine of [original, clone]) await hub.ship(machine.append(numbered(2)));
  expect(await kinds(hub, original)).toEqual(['rewritten', 'forked']);
  const bodies = await hub.bodies(original);
  expect(bodies).toHaveLength(15);
  expect(new Set(bodies)).toEqual(new Set([...bodiesOf(original), ...bodiesOf(clone)]));
});

test('each of many clones keeps a history of its own', async () => {
  const hub = await newHub();
  const original = await shipped(hub, 3);
  const clones = Array.from({ length: 5 }, () => original.copy());
  for (let round = 0; round < 3; round++)
    for (const machine of clones) await hub.ship(machine.append(numbered(2)));
  const { branches } = await hub.ok(`/v1/fleet/logs/${original.logId}`);
  expect(branches.map(({ verifiedThrough }) => verifiedThrough)).toEqual([9, 9, 9, 9, 9]);
  const bodies = await hub.bodies(original);
  expect([bodies.length, new Set(bodies)]).toEqual([33, new Set(clones.flatMap(bodiesOf))]);
});

test('what the hub keeps of records that are too large is bounded', async () => {
  const hub = await newHub();
  const machine = (await hub.enrol('laptop')).append([decision({ message: 'x'.repeat(MAX_RECORD_BYTES) })]);
  expect((await hub.send(PATHS.ship, machine.shipment(), machine.token)).status).toBe(413);
  machine.append(numbered(1100));
  machine.records = machine.records.map(({ seq, body }) => ({ seq, leaf: leafHash(body) }));
  await hub.ship(machine);
  expect((await hub.ok(PATHS.evidence)).logs[0].branches[0].withheld).toHaveLength(1000);
  expect(await kinds(hub, machine)).toEqual(['gap', 'rewritten']);
});

test('damage to unshipped records is reported, and the rest still arrive and can be searched', async () => {
  const hub = await newHub();
  const deep = `${'['.repeat(5000)}${']'.repeat(5000)}`;
  const damages = [
    (body) => body.replace('echo', 'ohce'),
    () => 'not JSON \0',
    (body) => body.replace('{', '{\n'),
    (body) => body.replace('{', `{"args":${deep},`),
    (body) => body.replace('{', '{"findings":7,'),
    (body) => body.replace('"logId":"', '"logId":"other'),
    (body) => body.replace('{', '{"logId":"other",'),
    () => undefined,
  ];
  for (const damage of damages)
    for (const limit of [1, 100]) {
      const machine = (await shipped(hub, 2)).append(numbered(4));
      machine.records[3].body = damage(machine.records[3].body);
      machine.records = machine.records.filter(({ body }) => body);
      await hub.ship(machine, limit);
      await hub.ship(machine.append(numbered(1)));
      expect(await kinds(hub, machine)).toEqual(['rewritten']);
      const seqs = (await hub.bodies(machine)).map((body) => JSON.parse(body).seq);
      expect(seqs).toEqual(damage === damages[0] ? [1, 2, 3, 4, 5, 6, 7] : [1, 2, 3, 5, 6, 7]);
    }
  expect((await hub.ok('/v1/audit?text=ohce')).records).toHaveLength(2);
});

test('a log that was pruned or replaced is noticed, unless that was before it enrolled', async () => {
  const hub = await newHub();
  async function prune(machine, size) {
    const shipment = {
      ...machine.shipment(),
      pruned: machine.copy(size).tree,
      records: machine.records.slice(size),
    };
    await hub.ok(PATHS.ship, shipment, machine.token);
    expect((await hub.ok(`/v1/fleet/logs/${machine.logId}`)).branches[0].verifiedThrough).toBe(9);
    return kinds(hub, machine);
  }
  expect(await prune((await hub.enrol('old')).append(numbered(9)), 5)).toEqual([]);
  const machine = await shipped(hub, 2);
  expect(await prune(machine.append(numbered(7)), 5)).toEqual(['gap']);

  const replaced = Object.assign(new SimulatedMachine('laptop', { key: machine.key }), {
    token: machine.token,
  });
  await hub.ship(replaced.append(numbered(1)));
  expect(await kinds(hub, replaced)).toEqual(['replaced']);
});

test("a machine cannot write to another's log, or to the hub's", async () => {
  const hub = await newHub();
  const [victim, other] = [await shipped(hub, 2), await shipped(hub, 1)];
  const status = async (machine) =>
    (await hub.send(PATHS.ship, machine.append([decision()]).shipment(), other.token)).status;
  expect(await status(victim.copy())).toBe(403);
  for (const logId of [victim.logId, (await hub.ok(PATHS.fleet)).fleetId])
    expect(await status(new SimulatedMachine('other', { key: other.key, logId }))).toBe(403);
  expect(await hub.bodies(victim)).toEqual(bodiesOf(victim));
});

test('a machine cannot speak as the hub, and each log is known as that of its machine', async () => {
  const hub = await newHub();
  const machine = await hub.enrol('laptop');
  const events = ['fleet.released', 'fleet.policy_activated'];
  await hub.ship(machine.append(events.map((event) => ({ kind: 'event', event }))));
  expect((await hub.bodies(machine)).map((body) => JSON.parse(body).event)).toEqual([events[1]]);
  expect(await kinds(hub, machine)).toEqual(['rewritten']);

  const owner = { logId: machine.logId, machineId: machine.id };
  expect(await hub.ok(`/v1/fleet/logs/${machine.logId}`)).toMatchObject(owner);
  expect((await hub.ok('/v1/audit?event=fleet.log_opened')).records).toMatchObject([{ details: owner }]);
});

test('a contradiction whose reply is lost opens one branch, however often it is sent', async () => {
  const hub = await newHub();
  const restored = (await shipped(hub, 4)).copy(2);
  for (let tries = 0; tries < 3; tries++)
    expect(await hub.ok(PATHS.ship, restored.shipment(), restored.token)).toMatchObject({
      branch: 1,
      after: 0,
    });
});

test("the hub's copy of a log can be verified without trusting the hub", async () => {
  const hub = await newHub();
  const machine = await shipped(hub, 5);
  const { key, branches } = await hub.ok(`/v1/fleet/logs/${machine.logId}`);
  const [log, checkpoint] = ['log.jsonl', 'checkpoint'].map((name) => join(hub.account.root, name));
  writeFileSync(checkpoint, branches[0].checkpoint);
  async function verify() {
    writeFileSync(log, await hub.ok(`/v1/audit/export?log=${machine.logId}`));
    return (await hub.account.hookgate('audit', 'verify', log, '--checkpoint', checkpoint, '--key', key))
      .code;
  }
  expect(await verify()).toBe(0);
  await query(hub.database, "UPDATE records SET body = replace(body, 'echo 5', 'echo 6')");
  expect(await verify()).toBe(1);
});

test('a hub that was restored from a backup is sent what it lacks', async () => {
  const hub = await newHub();
  const machine = await shipped(hub, 3);
  const [{ state }] = await query(hub.database, 'TABLE branches');
  await hub.ship(machine.append(numbered(4)));
  await query(
    hub.database,
    'DELETE FROM records WHERE log > 0 AND log_seq > 3; UPDATE hub SET size = size - 4',
  );
  await query(hub.database, 'UPDATE branches SET state = $1', [state]);
  await hub.ship(machine.append(numbered(1)));
  expect(await hub.bodies(machine)).toEqual(bodiesOf(machine));
  expect(await hub.alerts(machine)).toEqual([]);
});

test('one replica forwards, and another takes over from its cursor', async () => {
  const received = [];
  const { url } = await serveForTest(async (request, response) => {
    received.push(...parseLines(await text(request)).filter(({ kind }) => kind === 'decision'));
    response.end();
  });
  const database = await postgres.createDatabase();
  const start = () =>
    startHub(database, {
      account: scratchMachine({ state: { 'hub.yaml': `audit: {forward: {url: "${url}"}}` } }),
    });
  const [first, second] = [await start(), await start()];
  const caughtUp = () =>
    eventually(async () => expect(await second.ok('/metrics')).toContain('forward_lag_records 0'));
  const machine = await shipped(second, 300);
  await caughtUp();
  first.child.kill('SIGKILL');
  await second.ship(machine.append(numbered(5)));
  await caughtUp();
  expect(received.map(({ seq }) => seq)).toEqual(machine.records.map(({ seq }) => seq));
});
