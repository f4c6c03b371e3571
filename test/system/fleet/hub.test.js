import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SignJWT } from 'jose';
import { expect, test } from 'vitest';
import { encodeKey } from '../../../src/fleet/policy/keys.js';
import { digestOf, parseInvite, PATHS, RELEASE_NOTE_TYPE } from '../../../src/fleet/protocol.js';
import { DEFAULT_BUNDLE_FILE, revisionOf, unpackBundle } from '../../../src/policy/bundle.js';
import { numbered } from '../../audit/support.js';
import { scratchMachine } from '../../support/cli.js';
import { query } from './postgres.js';
import { eventually, SimulatedMachine, startHub, usePostgres } from './support.js';

const postgres = usePostgres();
const newHub = async (options) => startHub(await postgres.createDatabase(), options);

const heartbeat = (fields) => ({
  version: '1',
  platform: 'linux',
  hosts: [{ name: 'codex', status: 'enforcing', problems: [] }],
  auditOnly: false,
  backlog: 0,
  ...fields,
});

async function publisher(hub) {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const policyKey = encodeKey(publicKey);
  const content = readFileSync(DEFAULT_BUNDLE_FILE);
  const { fleetId } = await hub.ok(PATHS.releases);
  const usual = {
    v: 1,
    fleetId,
    ring: 'all',
    digest: digestOf(content),
    revision: revisionOf(await unpackBundle(content)),
  };
  return async (fields, request) => {
    const jwt = new SignJWT({ ...usual, ...fields }).setProtectedHeader({
      alg: 'EdDSA',
      typ: RELEASE_NOTE_TYPE,
    });
    const note = await jwt.sign(privateKey);
    return hub.send(PATHS.releases, { policyKey, note, bundle: content.toString('base64'), ...request });
  };
}

test('two replicas that start at once on an empty database are one hub', async () => {
  const database = await postgres.createDatabase();
  const [first, second] = await Promise.all([startHub(database), startHub(database)]);
  for (const path of ['/healthz', '/readyz']) await first.ok(path, undefined, 'none');

  const printed = await first.account.hookgate('hub', 'invite');
  expect(printed.stdout).toMatch(/^hookgate_invite_[0-9a-f]{64}\n$/);
  expect(printed.stderr).toContain('audit only');
  const machine = new SimulatedMachine('laptop').append(numbered(3));
  await second.ok(PATHS.enrol, machine.enrolment(), printed.stdout.trim());
  await first.ship(machine);
  const { records } = await second.ok('/v1/audit?kind=decision', undefined, first.token);
  expect(records.map(({ subject }) => subject)).toEqual(['echo 3', 'echo 2', 'echo 1']);

  const metrics = await first.ok('/metrics', undefined, 'none');
  expect(metrics).toContain('hookgate_fleet_machines{status="active"} 1');
  expect(metrics).toContain('hookgate_hub_ingested_records_total 3');
  const documented = readFileSync('docs/metrics.md', 'utf8')
    .split("## The hub's metrics")[1]
    .match(/(?<=^\| `)hookgate_(?:hub|fleet)_\w+/gm);
  expect(new Set(documented)).toEqual(new Set(metrics.match(/(?<=# TYPE )hookgate_(?:hub|fleet)_\w+/g)));

  first.child.kill('SIGTERM');
  expect((await first.done).code).toBe(0);
});

test('commands work on the database alone', async () => {
  const database = await postgres.createDatabase();
  const byFlag = await scratchMachine().hookgate('hub', 'invite', '--database', database, '--reusable');
  const account = scratchMachine({ env: { HOOKGATE_DATABASE_URL: database } });
  const token = (await account.hookgate('hub', 'token', 'create', 'auditor')).stdout.trim();
  const hub = await startHub(database);
  for (const name of ['one', 'two\u001b[2J'])
    await hub.ok(PATHS.enrol, new SimulatedMachine(name).enrolment(), byFlag.stdout.trim());
  const { machines } = await hub.ok(PATHS.fleet, undefined, token);

  expect((await account.hookgate('hub', 'revoke', machines[0].id)).code).toBe(0);
  const { stdout } = await account.hookgate('hub', 'machines');
  expect(stdout).toMatch(/one .* revoked\n.*two.* active unhooked\n/);
  expect(stdout).not.toContain('\u001b');
  expect((await account.hookgate('hub', 'invite', '--expires', 'soon')).stderr).toContain(
    'expires: expected',
  );
});

test('each credential opens only its own doors, and every change has an author', async () => {
  const hub = await newHub();
  const machine = await hub.enrol('laptop');
  const viewer = await hub.ok('/v1/fleet/tokens', { name: 'auditor' });
  const admin = await hub.ok('/v1/fleet/tokens', { name: 'on-call', role: 'admin' });
  const invite = await hub.invite();
  const statuses = (token) =>
    Promise.all(
      [
        ['/v1/audit'],
        ['/v1/audit/export'],
        [PATHS.fleet],
        ['/v1/fleet/invites', {}],
        [PATHS.heartbeat, heartbeat()],
      ].map(async ([path, body]) => (await hub.send(path, body, token)).status),
    );
  expect(await statuses(admin.token)).toEqual([200, 200, 200, 200, 401]);
  expect(await statuses(viewer.token)).toEqual([200, 200, 200, 403, 401]);
  expect(await statuses(machine.token)).toEqual([401, 401, 401, 401, 200]);
  expect(await statuses(invite)).toEqual([401, 401, 401, 401, 401]);

  await hub.ok(`/v1/fleet/tokens/${viewer.id}/revoke`, {}, admin.token);
  expect(await statuses(viewer.token)).toEqual([401, 401, 401, 401, 401]);
  const { records } = await hub.ok('/v1/audit?event=fleet.access_revoked');
  expect(records[0].details).toMatchObject({ name: 'auditor', by: 'on-call' });

  const tables = ['tokens', 'invites', 'machines', 'records'];
  const stored = JSON.stringify(
    await Promise.all(tables.map((name) => query(hub.database, `TABLE ${name}`))),
  );
  for (const secret of [hub.token, admin.token, machine.token, invite])
    expect(stored).not.toContain(secret.slice(-64));
});

test('an invite is used once, expires, and can be withdrawn', async () => {
  const hub = await newHub();
  const enrol = (machine, invite) => hub.send(PATHS.enrol, machine.enrolment(), invite);
  const invite = await hub.invite();
  const rivals = ['a', 'b', 'c', 'd'].map((name) => new SimulatedMachine(name));
  const replies = await Promise.all(rivals.map((machine) => enrol(machine, invite)));
  expect(replies.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 401, 401, 401]);
  const winner = replies.findIndex(({ status }) => status === 200);
  expect((await enrol(rivals[winner], invite)).body).toEqual(replies[winner].body);

  const late = new SimulatedMachine('late');
  const [brief, withdrawn] = [await hub.invite({ expires: '1s' }), await hub.ok('/v1/fleet/invites', {})];
  await hub.ok(`/v1/fleet/invites/${withdrawn.id}/revoke`, {});
  await eventually(async () => expect((await hub.ok('/v1/fleet/invites')).invites).toEqual([]));
  for (const token of [brief, withdrawn.token])
    expect((await enrol(late, token)).body.detail).toMatch('expired or was revoked');

  const borrowed = { ...late.enrolment(), auditKey: rivals[winner].enrolment().auditKey };
  expect((await hub.send(PATHS.enrol, borrowed, await hub.invite())).body.detail).toMatch('proof:');
});

test('a revoked machine stays out until someone invites it again', async () => {
  const hub = await newHub();
  const [machine, reusable] = [new SimulatedMachine('laptop'), await hub.invite({ reusable: true })];
  const { machineId } = await hub.ok(PATHS.enrol, machine.enrolment(), reusable);
  await hub.ship(machine.append(numbered(2)));
  await hub.ok(`/v1/fleet/machines/${machineId}/revoke`, {});
  expect((await hub.send(PATHS.ship, machine.shipment(), machine.token)).body.detail).toMatch('was revoked');
  expect((await hub.send(PATHS.enrol, machine.enrolment(), reusable)).status).toBe(401);
  expect(await hub.ok(PATHS.enrol, machine.enrolment(), await hub.invite())).toMatchObject({ machineId });
  await hub.ship(machine.append(numbered(1)));
  expect(await hub.bodies(machine)).toHaveLength(3);
});

test('the fleet marks the silent, the stale and the unhooked, and short-lived machines leave it', async () => {
  const hub = await newHub();
  const { revision } = (await (await publisher(hub))({ serial: 1 })).body;
  const reports = {
    finished: { stopping: true },
    gone: {},
    reissued: { release: { serial: 1, revision: 'from before the hub was restored' } },
    silent: {},
    stale: { release: undefined, backlog: 7, refusal: { reason: 'nul \0 and \ud800'.repeat(500) } },
    unhooked: { hosts: [{ name: 'codex', status: 'not-connected', problems: [] }] },
    well: {},
  };
  const machines = {};
  for (const [name, report] of Object.entries(reports)) {
    machines[name] = await hub.enrol(name, ['finished', 'gone'].includes(name) ? { shortLived: '5m' } : {});
    await hub.ok(
      PATHS.heartbeat,
      heartbeat({ release: { serial: 1, revision }, ...report }),
      machines[name].token,
    );
  }
  const age = (span) =>
    query(
      hub.database,
      "UPDATE machines SET last_contact = now() - $1::interval WHERE name IN ('gone', 'silent')",
      [span],
    );
  await age('6 minutes');
  const fleet = await hub.ok(PATHS.fleet);
  expect(fleet.machines.map(({ name, status, marks, backlog }) => [name, status, marks, backlog])).toEqual([
    ['finished', 'finished', [], 0],
    ['gone', 'expired', [], 0],
    ['reissued', 'active', ['stale'], 0],
    ['silent', 'active', ['silent'], 0],
    ['stale', 'active', ['stale'], 7],
    ['unhooked', 'active', ['unhooked'], 0],
    ['well', 'active', [], 0],
  ]);
  expect((await hub.send(PATHS.heartbeat, heartbeat(), machines.gone.token)).body.detail).toMatch(
    'has expired',
  );
  await age('2 days');
  expect((await hub.ok(PATHS.fleet)).machines).toHaveLength(6);
  expect((await hub.ok(`${PATHS.fleet}?all=true`)).machines).toHaveLength(7);
});

test('each ring is served its release, and a doubtful release is refused', async () => {
  const hub = await newHub();
  const [canary, other] = [await hub.enrol('canary', { ring: 'canary' }), await hub.enrol('other')];
  const poll = ({ token }, headers) => hub.send(PATHS.release, undefined, token, headers);
  const publish = await publisher(hub);
  expect((await poll(canary)).status).toBe(204);

  const unfit = generateKeyPairSync('x25519').publicKey;
  expect((await hub.send(PATHS.policyKey, { policyKey: encodeKey(unfit) })).body.detail).toMatch(
    'A policy key is',
  );

  const { note } = (await publish({ serial: 1, ring: 'canary' })).body;
  const served = await poll(canary);
  expect(served.body).toEqual({ note, bundle: readFileSync(DEFAULT_BUNDLE_FILE, 'base64') });
  for (const { body } of await Promise.all(Array.from({ length: 20 }, () => poll(canary))))
    expect(body).toEqual(served.body);
  const unchanged = { 'if-none-match': served.headers.get('etag') };
  expect([(await poll(canary, unchanged)).status, (await poll(other)).status]).toEqual([304, 204]);
  const promoted = (await publish({ serial: 2 }, { bundle: undefined })).body;
  for (const machine of [canary, other])
    expect((await poll(machine, unchanged)).body.note).toBe(promoted.note);

  const { policyKey } = await hub.ok(PATHS.releases);
  expect(parseInvite((await hub.ok('/v1/fleet/invites', {})).token).policyKey).toBe(policyKey);
  const stranger = await publisher(hub);
  const refusals = [
    [publish({ serial: 2 }), 'published meanwhile'],
    [publish({ serial: 3, fleetId: 'staging' }), 'another fleet'],
    [publish({ serial: 3 }, { bundle: 'AAAA' }), 'not the one'],
    [publish({ serial: 3, digest: digestOf('abc') }, { bundle: btoa('abc') }), 'bundle:'],
    [publish({ serial: 3, digest: digestOf('abc') }, { bundle: undefined }), 'bundle: needed'],
    [stranger({ serial: 3 }), 'another policy key'],
    [stranger({ serial: 3 }, { policyKey }), 'not signed'],
  ];
  for (const [reply, reason] of refusals) expect((await reply).body.detail).toMatch(reason);
  expect((await hub.ok(PATHS.releases)).releases.map(({ serial }) => serial)).toEqual([2, 1]);
});

test('beyond loopback it needs TLS or a proxy', async () => {
  const [account, database] = [scratchMachine(), await postgres.createDatabase()];
  const refused = await account.hookgate('hub', '--database', database, '--port', '0', '--listen', '0.0.0.0');
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('--tls-cert') });

  const proxied = await startHub(database, { args: ['--proxy', 'https://hub.example.com'] });
  expect((await proxied.send('/metrics', undefined, 'none')).status).toBe(401);
  const from = async (origin) => (await proxied.send(PATHS.fleet, undefined, undefined, { origin })).status;
  expect([await from('https://hub.example.com'), await from('https://other.example.com')]).toEqual([
    200, 403,
  ]);

  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(account.root, name));
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1'.split(
    ' ',
  );
  execFileSync('openssl', [...request, '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const { url, token } = await startHub(database, { args: ['--tls-cert', cert, '--tls-key', key] });
  const list = (env) =>
    scratchMachine({ env: { HOOKGATE_HUB_TOKEN: token, ...env } }).hookgate(
      'hub',
      'token',
      'list',
      '--hub',
      url,
    );
  expect((await list({ NODE_EXTRA_CA_CERTS: cert })).stdout).toMatch(/admin +admin/);
  expect((await list()).stderr).toMatch('self-signed');
  expect((await list({ HOOKGATE_HUB_TOKEN: 'sesame\nmore' })).stderr).toMatch(/^(?!.*sesame).*one word/s);
});

test('a user who owns the database and has no other right is enough, whatever the password', async () => {
  const [foreign, password] = [await postgres.createDatabase(), 'p@ss:w/o#r?d %é&='];
  await query(foreign, `CREATE ROLE plain LOGIN PASSWORD '${password}'`);
  const [{ hba_file: rules }] = await query(foreign, 'SHOW hba_file');
  writeFileSync(rules, `host all plain 127.0.0.1/32 scram-sha-256\n${readFileSync(rules, 'utf8')}`);
  await query(foreign, 'SELECT pg_reload_conf()');
  const own = await postgres.createDatabase('OWNER plain');
  const asPlain = (url) => url.replace('hookgate@', `plain:${encodeURIComponent(password)}@`);

  const hub = await startHub(asPlain(own));
  const machine = await hub.enrol('a');
  await hub.ship(machine.append([{ kind: 'event', event: 'test' }]));
  expect(await hub.bodies(machine)).toHaveLength(1);

  const refusal = async (url) =>
    (await scratchMachine().hookgate('hub', '--database', url, '--port', '0')).stderr;
  expect(await refusal(asPlain(foreign))).toMatch('has to own the database');
  expect(await refusal(own.replace('hookgate@', 'plain@'))).toMatch('asks for a password');
});

test('a database that cannot be used is named as the cause, without its password', async () => {
  const start = async (database) =>
    (await scratchMachine().hookgate('hub', '--database', database, '--port', '0')).stderr;
  const { database } = await newHub();
  await query(database, 'INSERT INTO hookgate_migrations VALUES (99)');
  expect(await start(database)).toMatch('newer Hookgate');
  expect(await start(await postgres.createDatabase("TEMPLATE template0 ENCODING 'LATIN1'"))).toMatch(
    'need UTF8',
  );
  expect(await start(`${database.replace('@', ':sesame@')}_missing`)).toMatch(
    /^(?!.*sesame).*does not exist/s,
  );
  // Read as a URL, all but the first have the user's name for their host.
  const { port } = new URL(database);
  for (const password of ['sesame#1', `${port}/sesame==`, `${port}#sesame`, `${port}?sesame`])
    expect(await start(database.replace('hookgate@', `127.0.0.1:${password}@`))).toMatch(
      /^(?!.*sesame).*percent-encode/s,
    );
  expect(await start('hub.db')).toMatch('postgres://');
});
