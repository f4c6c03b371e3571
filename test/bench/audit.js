// Usage: npm run build && node test/bench/audit.js [RECORDS] [DIRECTORY]
// A DIRECTORY is kept, and filled only once. Without one, about 3 GB go to a temporary directory and are removed.
import { spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, openSync, rmSync, statSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { callTemplates } from './call-templates.js';
import { importSource, quantile, startGateway } from './support.js';

const RECORDS = Number(process.argv[2] ?? 1_000_000);
const root = process.argv[3] ?? mkdtempSync(join(tmpdir(), 'hookgate-bench-'));
const stateDir = join(root, 'state');
mkdirSync(stateDir, { recursive: true });
const REPORT_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

const since = (start) => Math.round(performance.now() - start);
const report = (name, figures) =>
  console.log(`${name.padEnd(62)} ${figures}  (load ${loadavg()[0].toFixed(1)})`);
const hex = (seed, length) => createHash('sha256').update(String(seed)).digest('hex').slice(0, length);

function hookgate(args, stdout) {
  const argv = ['--import', REPORT_USAGE, 'dist/cli.js', '--state-dir', stateDir, ...args];
  return spawn(process.execPath, argv, { stdio: ['ignore', stdout, 'pipe'] });
}

async function timeCommand(name, args, stdout = 'ignore') {
  const start = performance.now();
  const child = hookgate(['audit', ...args], stdout);
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  if (code !== 0) throw new Error(`${name} exited with ${code}: ${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1));
  report(
    name,
    `${since(start)} ms, processor ${Math.round((userCPUTime + systemCPUTime) / 1000)} ms, ${maxRSS >> 10} MiB`,
  );
}

const serve = (state) => startGateway({ state, options: { env: { HOME: root, HOOKGATE_STATE_DIR: state } } });

async function fill() {
  const { openAuditLog, StateDirectory } = await importSource('src/audit/index.ts', 'src/state/directory.ts');
  const gateway = await serve(join(root, 'templates'));
  const calls = await callTemplates(gateway).finally(() => gateway.stop());
  const log = await openAuditLog({ state: new StateDirectory(stateDir) });
  const firstTime = Date.now() - RECORDS * 5000;
  const start = performance.now();
  const written = [];
  for (let call = 0; call < RECORDS / 2; call++) {
    const person = call % 20;
    const shared = {
      time: new Date(firstTime + call * 10_000).toISOString(),
      user: `user${person}`,
      host: person % 2 ? 'codex' : 'claude-code',
      taskId: `session-${Math.floor(call / 2000)}-${person}`,
      callId: `toolu_${hex(call, 24)}`,
      callKey: randomUUID(),
      actionDigest: hex(-call, 20),
    };
    const template = calls[Number.parseInt(hex(call, 2), 16) % calls.length];
    for (const record of JSON.parse(template.replaceAll('NNN', hex(call, 6))))
      written.push(log.append({ ...record, ...shared }));
    if (written.length >= 500) await Promise.all(written.splice(0));
  }
  await log.close();
  report(
    `fill with ${RECORDS} records`,
    `${since(start)} ms, ${Math.round(statSync(join(stateDir, 'audit.db')).size / 2 ** 20)} MiB`,
  );
}

async function timeSearches(gateway) {
  const middle = new Date(Date.now() - RECORDS * 2500).toISOString();
  const queries = [
    [
      '',
      'since=2h',
      `until=${middle}`,
      'user=user3',
      'user=nobody',
      'host=codex',
      'session=session-0-3',
      'tool=write',
    ],
    [
      'effect=ask',
      'effect=deny',
      'rule=none',
      'path=/etc/passwd',
      `path=src/${hex(7, 6)}`,
      'networkHost=none.example',
    ],
    // Each is common, and no record has both.
    ['user=user3&host=claude-code', 'kind=outcome&effect=pass', 'path=/home/dev&networkHost=api.example'],
    [
      `call=toolu_${hex(7, 24)}`,
      'text=npm test',
      `text=${hex(7, 6)}`,
      'text=the tool never printed',
      'text=line&kind=decision',
    ],
  ].flat();
  for (const query of queries) {
    const times = [];
    let found;
    for (let run = 0; run < 5; run++) {
      const start = performance.now();
      found = (await gateway.json(`/v1/audit?${query}`)).records.length;
      times.push(since(start));
    }
    report(`first page of ?${query}`, `median ${quantile(times)} ms, ${found} records`);
  }
}

/** The counts behind the console's overview. The records span two months, up to the time of the filling. */
async function timeOverview(gateway) {
  for (const query of ['bucket=30m&buckets=48', 'bucket=1d&buckets=30', 'bucket=1d&buckets=60']) {
    const start = performance.now();
    await gateway.json(`/v1/audit/summary?${query}`);
    report(`overview ?${query}`, `${since(start)} ms`);
  }
}

async function timeVerdicts(gateway, name, background) {
  const stop = new AbortController();
  const busy = (async () => {
    while (background && !stop.signal.aborted) await background(stop.signal);
  })();
  const times = [];
  for (let call = 0; call < 1000; call++) {
    const start = performance.now();
    await gateway.json('/v1/calls/before', { tool: 'shell', args: { command: 'ls' } });
    times.push(performance.now() - start);
  }
  stop.abort();
  await busy;
  report(`verdicts ${name}`, `median ${quantile(times)} ms, 99th percentile ${quantile(times, 0.99)} ms`);
}

let gateway;
try {
  if (!existsSync(join(stateDir, 'audit.db'))) await fill();
  await (await serve(stateDir)).stop();
  gateway = await serve(stateDir);
  report('start-up', `${Math.round(gateway.startMs)} ms`);
  await timeSearches(gateway);
  await timeOverview(gateway);
  await timeVerdicts(gateway, 'alone');
  await timeVerdicts(gateway, 'during searches', () => gateway.json('/v1/audit?text=never printed'));
  await timeVerdicts(gateway, 'during an export', async (signal) => {
    for await (const _chunk of await gateway.open('/v1/audit/export?format=ocsf')) if (signal.aborted) break;
  });

  const [file, note] = ['export.jsonl', 'checkpoint'].map((name) => join(root, name));
  await timeCommand('audit list', ['list']);
  await timeCommand('audit list --text', ['list', '--text', hex(7, 4)]);
  await timeCommand('audit verify', ['verify']);
  await timeCommand('audit export', ['export', '--save-checkpoint', note], openSync(file, 'w'));
  await timeCommand('audit verify FILE', ['verify', file, '--checkpoint', note]);
} finally {
  await gateway?.stop();
  if (!process.argv[3]) rmSync(root, { recursive: true });
}
