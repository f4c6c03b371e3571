// Start-up: `check` from a cold start, `serve` until it is ready, and the idle gateway's resident memory.
// Usage: npm run build && node test/bench/start.js
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const RUNS = 11;
const IDLE_MS = 2000;

const home = mkdtempSync(join(tmpdir(), 'hookgate-bench-'));
// A cleared environment: NODE_EXTRA_CA_CERTS alone can add more to Node's start than all of ours.
const options = { cwd: home, encoding: 'utf8', env: { HOME: home, PATH: process.env.PATH } };

function timeToExit(args, expectedStatus) {
  const started = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, options);
  if (status !== expectedStatus) throw new Error(`${args.join(' ')} exited with ${status}: ${stderr}`);
  return performance.now() - started;
}

async function serve({ idle = false } = {}) {
  const started = performance.now();
  const child = spawn(process.execPath, [CLI, 'serve', '--port', '0'], options);
  const exited = once(child, 'exit');
  try {
    const [welcome] = await Promise.race([once(child.stdout, 'data'), exited]);
    const milliseconds = performance.now() - started;
    const [, url] = /listening on (\S+)/.exec(welcome) ?? [];
    if (!url || !(await fetch(`${url}/readyz`)).ok) throw new Error('The gateway did not become ready.');
    if (!idle) return { milliseconds };
    await setTimeout(IDLE_MS);
    const kibibytes = execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)], { encoding: 'utf8' });
    return { milliseconds, megabytes: (Number(kibibytes) * 1024) / 1e6 };
  } finally {
    child.kill();
    await exited;
  }
}

function row(measure, values, target) {
  const sorted = values.toSorted((a, b) => a - b).map(Math.round);
  return { measure, median: sorted[sorted.length >> 1], least: sorted[0], most: sorted.at(-1), target };
}

try {
  const first = await serve({ idle: true });
  const times = { node: [], check: [], serve: [] };
  for (let run = 0; run < RUNS; run++) {
    times.node.push(timeToExit(['-e', '0'], 0));
    times.check.push(timeToExit([CLI, 'check', 'git -C . reset --hard && rm -rf build'], 1));
    times.serve.push((await serve()).milliseconds);
  }
  const later = await serve({ idle: true });
  console.table([
    row('An empty Node process, ms', times.node),
    row('check, ms', times.check, 150),
    row('serve until ready, ms', times.serve, 500),
    row('The same on a new state directory, ms', [first.milliseconds], 500),
    row('Resident when idle, MB', [first.megabytes, later.megabytes], 120),
  ]);
  console.log(`${RUNS} runs, Node ${process.version}, load average ${loadavg()[0].toFixed(1)}`);
} finally {
  rmSync(home, { recursive: true, force: true });
}
