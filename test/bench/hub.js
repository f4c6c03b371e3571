// Usage: npm run build && node test/bench/hub.js [RECORDS] [SECONDS]
// Simulated sidecars ship to one hub over HTTP until it has RECORDS or SECONDS have passed. Then it is searched.
// Linux only. Two million records take 4 GB in a temporary directory, which is removed.
import { spawn } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { query, startPostgres } from '../system/fleet/postgres.js';
import { simulatedMachines } from '../system/fleet/simulated.js';
import { callTemplates } from './call-templates.js';
import { importSource } from './support.js';

const RECORDS = Number(process.argv[2] ?? 2_000_000);
const SECONDS = Number(process.argv[3] ?? 1200);
const SIDECARS = 500;

const root = mkdtempSync(join(tmpdir(), 'hookgate-bench-'));
const agent = new Agent({ keepAlive: true });
const stops = [];
const hex = (seed, length) => hash('sha256', String(seed)).slice(0, length);
const report = (name, figures) =>
  console.log(`${name.padEnd(56)} ${figures}  (load ${loadavg()[0].toFixed(1)})`);

/** Of a process and its children, living or not. */
function processorMs(pid) {
  try {
    const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    return [...ticks.map((count) => count * 10), ...children.map(processorMs)].reduce((sum, ms) => sum + ms);
  } catch {
    return 0;
  }
}

async function start(name, ...args) {
  const state = join(root, name);
  const argv = ['dist/cli.js', '--state-dir', state, name, '--port', '0', ...args];
  const child = spawn(process.execPath, argv, { stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const stop = () => (child.kill(), closed);
  stops.push(stop);
  const [url] = /http\S+/.exec(await once(child.stdout, 'data'));
  const admin = readFileSync(join(state, 'admin.token'), 'utf8').trim();
  async function send(path, body, token = admin, tries = 5) {
    const options = { agent, method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${token}` } };
    const [response] = await once(request(url + path, options).end(JSON.stringify(body)), 'response');
    const reply = await text(response);
    // As a sidecar does. The hub's log shows each of these.
    if (response.statusCode === 503 && tries > 1)
      return sleep(1000).then(() => send(path, body, token, tries - 1));
    if (response.statusCode !== 200) throw new Error(`${path}: ${reply}`);
    return reply;
  }
  return { pid: child.pid, stop, send, json: async (...sent) => JSON.parse(await send(...sent)) };
}

async function enrol(hub) {
  const SimulatedMachine = simulatedMachines(
    await importSource('src/audit/checkpoint.ts', 'src/audit/merkle.ts'),
  );
  const { token } = await hub.json('/v1/fleet/invites', { reusable: true });
  const machines = Array.from({ length: SIDECARS }, (_, index) => new SimulatedMachine(`user${index}`));
  await Promise.all(machines.map((machine) => hub.json('/v1/enrol', machine.enrolment(), token)));
  return machines;
}

/** Gives the function that adds a call's two records to a log. It joins text, to leave the cores to the hub. */
function callMaker(templates) {
  const varying = 'id logId seq prev time user host taskId callId callKey actionDigest'.split(' ');
  const fixedPart = (record) =>
    JSON.stringify(Object.fromEntries(Object.entries(record).filter(([key]) => !varying.includes(key))));
  const calls = templates.map((json) =>
    JSON.parse(json).map((record) => fixedPart(record).slice(1).split('NNN')),
  );
  let count = 0;
  return (machine, person) => {
    const digest = hex(count++, 64);
    const shared = JSON.stringify({
      logId: machine.logId,
      time: new Date().toISOString(),
      user: machine.name,
      host: person % 2 ? 'codex' : 'claude-code',
      taskId: `session-${person}-${machine.tree.size >> 8}`,
      callId: `toolu_${digest.slice(8, 32)}`,
      callKey: randomUUID(),
      actionDigest: digest.slice(32, 52),
    }).slice(0, -1);
    for (const parts of calls[Number.parseInt(digest.slice(-2), 16) % calls.length]) {
      const place = `"id":"${randomUUID()}","seq":${machine.tree.size + 1}${machine.leaf ? `,"prev":"${machine.leaf}"` : ''}`;
      machine.appendText(`${shared},${place},${parts.join(digest.slice(0, 6))}`);
    }
  };
}

/** Every sidecar has one shipment under way at all times. The clock stops when the search index has caught up. */
async function timeIngest({ hub, machines, addCall, costs }, records, batch, seconds) {
  const [began, before] = [performance.now(), costs()];
  let sent = 0;
  await Promise.all(
    machines.map(async (machine, person) => {
      while (sent < records && performance.now() - began < seconds * 1000) {
        sent += batch;
        for (let call = 0; call < batch / 2; call++) addCall(machine, person);
        machine.cursor = await hub.json('/v1/machine/records', machine.shipment(), machine.token);
        if (machine.cursor.after !== machine.tree.size) throw new Error('The hub refused records.');
        machine.records = [];
      }
    }),
  );
  const rate = () => Math.round((sent * 1000) / (performance.now() - began));
  const stored = rate();
  while (/^hookgate_fleet_unindexed_records (\d+)/m.exec(await hub.send('/metrics'))[1] >= 1024)
    await sleep(500);
  const [ofHub, ofPostgres] = costs().map((ms, index) => Math.round(((ms - before[index]) * 1000) / sent));
  report(
    `${sent} records in shipments of ${batch}`,
    `${stored} a second stored, ${rate()} indexed; processor a record: hub ${ofHub} µs, PostgreSQL ${ofPostgres} µs`,
  );
  return sent;
}

async function timeReads({ hub, machines, costs }, began) {
  const middle = new Date((began + Date.now()) / 2).toISOString();
  const filters = [
    '',
    `until=${middle}`,
    'user=user3',
    'user=nobody',
    `log=${machines[7].logId}`,
    'session=session-3-0',
    'effect=ask',
    'user=user3&effect=ask',
    'rule=none',
    'path=/etc/passwd',
    `path=src/${hex(7, 6)}`,
    'networkHost=none.example',
    `call=toolu_${hex(7, 32).slice(8)}`,
    'text=npm test',
    `text=${hex(7, 6)}`,
    'text=the tool never printed',
    // Each is common, and no record has both.
    'user=user3&host=claude-code',
    'kind=outcome&effect=pass',
  ];
  const total = () => costs().reduce((sum, ms) => sum + ms);
  for (const path of [...filters.map((filter) => `/v1/audit?${filter}`), '/v1/fleet']) {
    const [times, before] = [[], total()];
    let reply;
    for (let run = 0; run < 5; run++) {
      const asked = performance.now();
      reply = await hub.json(encodeURI(path));
      times.push(Math.round(performance.now() - asked));
    }
    const [best, , median] = times.toSorted((left, right) => left - right);
    const found = (reply.records ?? reply.machines).length;
    report(
      path,
      `median ${median} ms, best ${best} ms, processor ${(total() - before) / 5} ms, ${found} found`,
    );
  }
}

try {
  const gateway = await start('serve');
  const addCall = callMaker(await callTemplates(gateway).finally(gateway.stop));
  const postgres = await startPostgres();
  stops.push(() => postgres.remove());
  const database = await postgres.createDatabase();
  const hub = await start('hub', '--database', database);
  const costs = () => [hub.pid, postgres.pid()].map(processorMs);
  const fleet = { hub, machines: await enrol(hub), addCall, costs };

  const began = Date.now();
  // The first round opens each log. A sidecar ships once a second, so 5,000 records a second come in tens.
  let sent = await timeIngest(fleet, 2 * SIDECARS, 2, SECONDS / 10);
  for (const batch of [2, 10])
    sent += await timeIngest(fleet, Math.min(RECORDS / 4, 10_000 * batch), batch, SECONDS / 10);
  sent += await timeIngest(fleet, RECORDS - sent, 50, SECONDS * 0.7);
  const [{ stored, bytes }] = await query(
    database,
    'SELECT count(*) AS stored, pg_database_size(current_database()) AS bytes FROM records WHERE log > 0',
  );
  const { alerts } = await hub.json('/v1/fleet');
  if (Number(stored) !== sent || alerts.length > 0)
    throw new Error(`Sent ${sent}, stored ${stored}, ${alerts.length} alerts.`);
  report(`${stored} records`, `${Math.round(bytes / stored)} bytes each on disk`);
  await timeReads(fleet, began);
} finally {
  agent.destroy();
  for (const stop of stops.toReversed()) await stop();
  rmSync(root, { recursive: true, force: true });
}
