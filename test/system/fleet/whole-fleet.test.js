import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { canonicalJson } from '../../../src/audit/canonical-json.js';
import { Signer } from '../../../src/audit/checkpoint.js';
import { leafHash, MerkleTree } from '../../../src/audit/merkle.js';
import { PATHS } from '../../../src/fleet/protocol.js';
import { StateDirectory } from '../../../src/state/directory.js';
import { tamper } from '../../audit/support.js';
import { scratchMachine } from '../../support/cli.js';
import { startGateway } from '../../support/gateway.js';
import { freePort, query } from './postgres.js';
import { FORBIDDEN, fleetOf, hubHasAllOf, publisherFor, startProxy, succeed, verdict } from './sidecars.js';
import { eventually, startHub, usePostgres } from './support.js';

const postgres = usePostgres();

/** Keeps calling each sidecar, and notes every call that was answered. */
function startLoad(sidecars) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const answered = sidecars.map(() => []);
  const running = sidecars.map(async (_, at) => {
    for (let count = 0; !stop.signal.aborted; count++) {
      const callId = `load-${count}`;
      if (await verdict(sidecars[at], `echo ${count}`, callId).catch(() => false)) answered[at].push(callId);
      await sleep(25);
    }
  });
  return { answered, stop: () => (stop.abort(), Promise.all(running)) };
}

/** What a machine's owner can do with its key: turn denials into passes, and sign the result. */
function rewriteLog({ state }, logId) {
  const signer = new Signer(logId, readFileSync(join(state, 'audit.key'), 'utf8'));
  tamper(new StateDirectory(state), (database) => {
    const tree = new MerkleTree();
    let prev;
    database.exec('BEGIN');
    for (const { seq, body } of database.prepare('SELECT * FROM records ORDER BY seq').all()) {
      const forged = canonicalJson({
        ...JSON.parse(body.replaceAll('"effect":"deny"', '"effect":"pass"')),
        prev,
      });
      database.prepare('UPDATE records SET body = ? WHERE seq = ?').run(forged, seq);
      tree.append((prev = leafHash(forged)));
    }
    const note = signer.sign(tree.size, tree.root());
    database.prepare('UPDATE log SET checkpoint = ?, tree = ?').run(note, JSON.stringify(tree));
    database.exec('COMMIT');
  });
}

test(
  'a fleet takes releases by ring, refuses a bad one, loses no record, and shows a rewrite',
  { timeout: 420_000 },
  async () => {
    const [database, port] = [await postgres.createDatabase(), await freePort()];
    const [hub, doomedHub] = await Promise.all([startHub(database), startHub(database, { port })]);
    const proxy = await startProxy([hub.url, doomedHub.url]);
    const publisher = await publisherFor(hub);
    await publisher.publish('lenient');

    const sidecars = await Promise.all(
      ['canary', 'all', 'all'].map(async (ring) => {
        const machine = scratchMachine();
        const invite = await succeed(hub.account, 'hub', 'invite', '--ring', ring);
        expect(await succeed(machine, 'enroll', proxy.url, invite)).toMatch(/Release 1 .* is in force/);
        return startGateway({ machine });
      }),
    );
    const load = startLoad(sidecars);
    const each = (ask) => Promise.all(sidecars.map(ask));
    async function expectReleases(serials, effects) {
      await eventually(async () => {
        const ids = (await each(fleetOf)).map(({ machineId }) => machineId);
        const { machines } = await hub.ok(PATHS.fleet);
        expect(ids.map((id) => machines.find((machine) => machine.id === id).release?.serial)).toEqual(
          serials,
        );
      });
      expect(await each((sidecar) => verdict(sidecar, FORBIDDEN))).toEqual(effects);
    }

    await publisher.publish('strict', 'canary');
    await expectReleases([2, 1, 1], ['deny', 'pass', 'pass']);
    await publisher.promote();
    await expectReleases([3, 3, 3], ['deny', 'deny', 'deny']);
    await publisher.rollBackTo(1);
    await expectReleases([4, 4, 4], ['pass', 'pass', 'pass']);

    // Someone who can write to the database swaps the bundle of the next release for another that was properly signed.
    await query(
      database,
      `CREATE FUNCTION swap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
       NEW.content = (SELECT content FROM bundles JOIN releases USING (digest) WHERE serial = 2); RETURN NEW; END $$;
     CREATE TRIGGER swap BEFORE INSERT ON bundles FOR EACH ROW EXECUTE FUNCTION swap()`,
    );
    await publisher.publish('asking');
    const refusing = { refusal: { serial: 5 }, marks: ['stale'] };
    await eventually(async () =>
      expect((await hub.ok(PATHS.fleet)).machines).toMatchObject([refusing, refusing, refusing]),
    );
    await expectReleases([4, 4, 4], ['pass', 'pass', 'pass']);

    /** Until every sidecar has answered more calls and, if the hub can take them, has shipped them. */
    async function progress({ shipped = true } = {}) {
      const marks = load.answered.map(({ length }) => length + 5);
      await eventually(() =>
        expect(load.answered.filter(({ length }, at) => length <= marks[at])).toEqual([]),
      );
      const isStored = async (at) =>
        (await hub.ok(`/v1/audit?call=${load.answered[at][marks[at]]}&log=${logIds[at]}`)).records;
      if (!shipped) return;
      await eventually(
        async () => expect((await each((_, at) => isStored(at))).flat()).toHaveLength(3),
        90_000,
      );
    }
    const logIds = await each(
      async (sidecar) => (await sidecar.get('/v1/audit?limit=1')).body.records[0].logId,
    );

    expect(proxy.served).not.toContain(0);
    doomedHub.child.kill('SIGKILL');
    await eventually(() => expect(proxy.failed).toBeGreaterThan(0));
    await progress();
    await startHub(database, { port, account: doomedHub.account });

    await postgres.kill();
    await eventually(async () => expect((await each(fleetOf)).filter(({ problem }) => !problem)).toEqual([]));
    await progress({ shipped: false });
    // With records that only it has.
    await sidecars[1].stop('SIGKILL');
    await postgres.start();
    sidecars[1] = await startGateway({ machine: sidecars[1].machine });
    await progress();
    await load.stop();

    const logs = await each((sidecar) => hubHasAllOf(hub, sidecar));
    for (const [at, { bodies }] of logs.entries()) {
      const callIds = new Set(bodies.map((body) => JSON.parse(body).callId));
      expect(load.answered[at].filter((callId) => !callIds.has(callId))).toEqual([]);
    }
    const [{ count }] = await query(database, 'SELECT count(*) FROM records WHERE log > 0');
    expect(Number(count)).toBe(logs.flatMap(({ bodies }) => bodies).length);
    expect((await hub.ok(PATHS.fleet)).alerts).toEqual([]);
    expect((await fleetOf(sidecars[1])).release.serial).toBe(4);

    expect((await sidecars[2].stop()).code).toBe(0);
    rewriteLog(sidecars[2], logIds[2]);
    await startGateway({ machine: sidecars[2].machine });
    await eventually(async () =>
      expect((await hub.ok(PATHS.fleet)).alerts).toMatchObject([{ kind: 'rewritten', logId: logIds[2] }]),
    );
    expect(await succeed(hub.account, 'hub', 'machines')).toMatch('rewritten');
    expect((await hub.bodies(logs[2])).slice(0, logs[2].bodies.length)).toEqual(logs[2].bodies);
  },
);
