import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PATHS } from '../../../src/fleet/protocol.js';
import { numbered, scratchAudit } from '../../audit/support.js';
import { CLI, launch, scratchMachine } from '../../support/cli.js';
import { startGateway } from '../../support/gateway.js';
import { query } from './postgres.js';
import {
  FORBIDDEN,
  fleetOf,
  hubHasAllOf,
  localLog,
  publisherFor,
  startProxy,
  succeed,
  verdict,
} from './sidecars.js';
import { eventually, startHub, usePostgres } from './support.js';

const postgres = usePostgres();
const newHub = async (options) => startHub(await postgres.createDatabase(), options);
const machinesOf = async (hub) => (await hub.ok(PATHS.fleet)).machines;
const failure = (text, code = 2) => ({ code, stderr: expect.stringContaining(text) });

test('a running gateway joins a fleet, stays in it, and leaves it on the record', async () => {
  const [hub, other, gateway] = await Promise.all([newHub(), newHub(), startGateway()]);
  const keyless = await other.invite();
  await Promise.all([hub, other].map(async (each) => (await publisherFor(each)).publish('strict')));
  expect(await verdict(gateway, FORBIDDEN)).toBe('pass');

  const invite = await hub.invite();
  const piped = await launch(process.execPath, [CLI, 'enroll', hub.url, '-'], {
    env: gateway.env,
    input: `${invite}\r\n`,
  }).done;
  expect(piped).toMatchObject({ code: 0, stdout: expect.stringMatching(/Release 1 .* is in force/) });
  expect(await verdict(gateway, FORBIDDEN)).toBe('deny');
  const file = join(gateway.state, 'enrolment.json');
  const stored = readFileSync(file, 'utf8');
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const enrol = (body) => gateway.post('/v1/sidecar/enrol', body, { role: 'admin' });
  const foreign = await other.invite();
  expect((await enrol({ hub: hub.url, invite })).status).toBe(200);
  expect((await enrol({ hub: other.url, invite: foreign })).body.detail).toMatch('another policy key');
  expect((await enrol({ hub: other.url, invite: keyless })).body.detail).toMatch('another fleet');
  expect((await enrol({ hub: 'http://hub.invalid', invite })).body.detail).toMatch('https://');
  expect([readFileSync(file, 'utf8'), await machinesOf(other)]).toEqual([stored, []]);

  const { fleet } = JSON.parse((await gateway.hookgate('doctor', '--json')).stdout);
  expect(fleet).toMatchObject({ hub: hub.url, release: { serial: 1 }, problems: [] });
  await eventually(async () =>
    expect(await machinesOf(hub)).toMatchObject([{ marks: [], hosts: [{ name: 'http', source: 'calls' }] }]),
  );

  await succeed(gateway, 'unenroll');
  expect(await verdict(gateway, FORBIDDEN)).toBe('pass');
  expect([existsSync(file), await fleetOf(gateway)]).toEqual([false, undefined]);
  expect(await machinesOf(hub)).toMatchObject([{ left: true }]);
  const events = (await hub.bodies(await localLog(gateway))).map((body) => JSON.parse(body).event);
  expect(events.filter((event) => /^(sidecar|fleet)\./.test(event))).toEqual([
    'sidecar.enrolled',
    'fleet.policy_activated',
    'sidecar.left',
  ]);
  expect((await enrol({ hub: other.url, invite: foreign })).body.fleet.release.serial).toBe(1);
});

test('the hub does not go on showing a backlog that has been shipped', async () => {
  const [hub, gateway] = await Promise.all([newHub(), startGateway()]);
  await succeed(gateway, 'enroll', hub.url, await hub.invite());
  // Each `doctor` makes records, and reports at once. The next regular heartbeat is half a minute away.
  for (let round = 0; round < 2; round++) {
    await gateway.hookgate('doctor');
    await hubHasAllOf(hub, gateway);
    await eventually(async () => expect(await machinesOf(hub)).toMatchObject([{ backlog: 0 }]), 8000);
  }
});

test('an invite that was cut short enrols no machine, and is not spent', async () => {
  const [hub, machine] = [await newHub(), scratchMachine()];
  await (await publisherFor(hub)).publish('strict');
  const invite = await hub.invite();
  // A double click selects as far as the full stop.
  for (const part of [invite.split('.')[0], invite.slice(0, -9)])
    expect(await machine.hookgate('enroll', hub.url, part)).toMatchObject(failure('Copy the whole invite'));
  expect(await succeed(machine, 'enroll', hub.url, invite)).toMatch(/Release 1 .* is in force/);
});

test('a machine that joins a fleet with a policy refuses calls until that is in force', async () => {
  const [hub, gateway] = await Promise.all([newHub(), startGateway()]);
  await (await publisherFor(hub)).publish('strict');
  await query(hub.database, "UPDATE bundles SET content = content || 'x'");
  expect(await gateway.hookgate('enroll', hub.url, await hub.invite())).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/The bundle is not the one.*Calls are refused/),
  });
  const call = { tool: 'shell', args: { command: 'ls' }, workspace: gateway.project };
  expect(JSON.stringify((await gateway.post('/v1/calls/before', call)).body)).toMatch('Calls are refused');
  await gateway.stop();
  expect(await gateway.hookgate('check', 'ls')).toMatchObject(failure('Calls are refused'));

  await query(hub.database, 'UPDATE bundles SET content = substr(content, 1, length(content) - 1)');
  const restarted = await startGateway({ machine: gateway });
  await eventually(async () => expect(await verdict(restarted, 'ls')).toBe('pass'));
  expect(await verdict(restarted, FORBIDDEN)).toBe('deny');
});

test('without its hub a sidecar gives verdicts, keeps its records past retention, and says what is left', async () => {
  const hub = await newHub();
  const proxy = await startProxy([hub.url]);
  const machine = scratchMachine();
  await succeed(machine, 'enroll', proxy.url, await hub.invite());
  const shipped = (await hubHasAllOf(hub, machine)).bodies.length;
  const audit = await scratchAudit(
    numbered(5, () => ({ time: '2020-01-01T00:00:00.000Z' })),
    machine,
  );
  await audit.log.close();
  // Everything is past retention, so the start prunes as far as it may.
  writeFileSync(join(machine.state, 'hookgate.yaml'), 'audit: { retentionDays: 0.000000001 }');

  proxy.mode = 'hang';
  const gateway = await startGateway({ machine });
  await eventually(() => expect(proxy.held).toBeGreaterThan(0));
  expect(await verdict(gateway, 'git reset --hard')).toBe('deny');
  await eventually(async () => expect((await gateway.records())[0].seq).toBe(shipped + 1));
  expect(await gateway.metrics()).toMatch(/^hookgate_sidecar_backlog_records ([7-9]|\d\d)$/m);
  expect(await gateway.stop()).toMatchObject(failure('records have not reached the hub', 0));

  proxy.mode = 'fail';
  writeFileSync(join(machine.state, 'hookgate.yaml'), '');
  const restarted = await startGateway({ machine });
  expect(await machine.hookgate('unenroll')).toMatchObject(failure('--force'));
  expect(await restarted.metrics()).toContain('hookgate_sidecar_state{state="failing"} 1');
  proxy.mode = undefined;
  const log = await localLog(machine);
  await eventually(async () => expect((await hub.bodies(log)).slice(shipped)).toEqual(log.bodies));
  expect(await hub.alerts(log)).toEqual([]);

  await hub.ok(`/v1/fleet/machines/${(await fleetOf(restarted)).machineId}/revoke`, {});
  await verdict(restarted, 'ls');
  await eventually(async () => expect((await fleetOf(restarted)).shutOut).toBe(true));
  expect((await machine.hookgate('doctor')).stdout).toMatch('error: This machine was revoked');
  expect(await succeed(machine, 'unenroll', '--force')).toMatch('have not reached the hub');
});

test("a job enrols from its environment, has the fleet's policy from its first call, and drains", async () => {
  const hub = await newHub();
  const proxy = await startProxy([hub.url]);
  await (await publisherFor(hub)).publish('strict');
  const invite = await hub.invite({ reusable: true, shortLived: '10m' });
  const env = { HOOKGATE_HUB_URL: proxy.url, HOOKGATE_INVITE: invite };
  const [job, doomed] = await Promise.all([startGateway({ env }), startGateway({ env })]);
  expect(await verdict(job, FORBIDDEN)).toBe('deny');

  // An outage outlasts its lifetime, and ends only after it has been told to stop.
  proxy.mode = 'fail';
  await query(hub.database, "UPDATE machines SET last_contact = now() - interval '1 hour'");
  await verdict(job, 'ls');
  const [{ machineId }, stopped] = [await fleetOf(job), job.stop()];
  await eventually(() => expect(job.output.stderr).toMatch('stopping'));
  proxy.mode = undefined;
  expect((await stopped).code).toBe(0);
  const log = await localLog(job);
  expect(await hub.bodies(log)).toEqual(log.bodies);
  expect(await machinesOf(hub)).toContainEqual(
    expect.objectContaining({ id: machineId, status: 'finished' }),
  );

  await hub.ok(`/v1/fleet/machines/${(await fleetOf(doomed)).machineId}/revoke`, {});
  await verdict(doomed, 'ls');
  expect(await doomed.stop()).toMatchObject(failure('not reached the hub. This machine was revoked', 1));

  await query(hub.database, "UPDATE bundles SET content = content || 'x'");
  const serve = (more) => scratchMachine({ env: { ...env, ...more } }).hookgate('serve', '--port', '0');
  expect(await Promise.all([serve(), serve({ HOOKGATE_INVITE: '' })])).toMatchObject([
    failure('does not start. The bundle is not the one'),
    failure('HOOKGATE_INVITE is empty'),
  ]);
});

test('a sidecar reaches a hub that has its own TLS, with a private CA', async () => {
  const [account, database] = [scratchMachine(), await postgres.createDatabase()];
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(account.root, name));
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const [{ url }, plain] = await Promise.all([
    startHub(database, { args: ['--tls-cert', cert, '--tls-key', key] }),
    startHub(database),
  ]);
  await (await publisherFor(plain)).publish('strict');

  const env = { HOOKGATE_HUB_URL: url, HOOKGATE_INVITE: await plain.invite() };
  expect(await scratchMachine({ env }).hookgate('enroll', url)).toMatchObject(failure('NODE_EXTRA_CA_CERTS'));
  const gateway = await startGateway({ env: { ...env, NODE_EXTRA_CA_CERTS: cert } });
  expect(await verdict(gateway, FORBIDDEN)).toBe('deny');
  await hubHasAllOf(plain, gateway);
});
