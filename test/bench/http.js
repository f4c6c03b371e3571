// Usage: node test/bench/http.js [--commands FILE]
// Verdicts a second over HTTP, beside OPA's server with decision logs and the same rules. No command is run.
//   --commands  JSON Lines with `cwd` and `command`. Without it, the labelled cases of the tests
// Needs: npm run build && node scripts/install-programs.js opa wrk
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { CALLER, CORE_CASES, linesOf } from '../facts/cases.js';
import { programPath } from '../system/programs.js';

const CONNECTIONS = 32;
const SECONDS = 5;
const ROUNDS = 3;

const { commands } = parseArgs({ options: { commands: { type: 'string' } } }).values;
const shellCases = CORE_CASES.filter(({ action }) => action.tool === 'shell');
const calls = (
  commands ? linesOf(commands).map((line) => JSON.parse(line)) : shellCases.map(({ action }) => action)
).map(({ command, cwd = CALLER.cwd }, index) => ({
  tool: 'shell',
  args: { command },
  workspace: cwd,
  home: /^\/(Users|home)\/[^/]+/.exec(cwd)?.[0] ?? '/root',
  taskId: `${cwd}-${index % 16}`,
  callId: `call-${index}`,
  canPrompt: true,
}));

const scratch = mkdtempSync(join(tmpdir(), 'hookgate-bench-'));
const file = (name) => join(scratch, name);
const gateway = spawn(process.execPath, [
  'dist/cli.js',
  '--state-dir',
  file('state'),
  'serve',
  '--port',
  '0',
]);
const url = /http\S+/.exec(await once(gateway.stdout, 'data'))[0];
const token = readFileSync(file('state/agent.token'), 'utf8').trim();
const post = async (address, body) =>
  (
    await fetch(address, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    })
  ).json();

// OPA runs the pack's sources with the same data, and is handed our facts ready-made.
execFileSync('tar', ['-xzf', 'policies/default.bundle', '-C', scratch], { stdio: 'ignore' });
const opaAddress = `127.0.0.1:${Number(new URL(url).port) + 1}`;
const opaArgs = `run --server --addr ${opaAddress} --disable-telemetry --log-level error --set decision_logs.console=true`;
const opa = spawn(
  programPath('opa'),
  [
    ...opaArgs.split(' '),
    '--ignore',
    '*_test.rego',
    '--ignore',
    '*.yaml',
    '--ignore',
    '.*',
    'policies',
    file('data.json'),
  ],
  {
    stdio: ['ignore', 'ignore', openSync(file('decisions.log'), 'w')],
  },
);

try {
  const checks = [];
  for (const call of calls) checks.push(await post(`${url}/v1/check`, call));
  const opaUrl = `http://${opaAddress}/v1/data/hookgate/decision`;
  for (const { input, findings } of checks) {
    const { result } = await post(opaUrl, { input });
    if (result.findings.length !== findings.length)
      throw new Error(`OPA disagrees on ${JSON.stringify(input)}`);
  }

  const servers = {
    hookgate: [`${url}/v1/calls/before`, calls],
    opa: [opaUrl, checks.map(({ input }) => ({ input }))],
  };
  const runs = { hookgate: [], opa: [] };
  // They take turns, and the first round only warms them up.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, [address, bodies]] of Object.entries(servers)) {
      writeFileSync(file('bodies'), bodies.map((body) => JSON.stringify(body)).join('\n'));
      const args = [
        '-t1',
        `-c${CONNECTIONS}`,
        `-d${SECONDS}`,
        '-s',
        'test/bench/http.lua',
        address,
        '--',
        file('bodies'),
        token,
      ];
      const report = execFileSync(programPath('wrk'), args, { encoding: 'utf8' });
      if (round > 0) runs[name].push(JSON.parse(report.trim().split('\n').at(-1)));
    }
  }
  const medianRun = (each) => each.toSorted((a, b) => a.perSecond - b.perSecond)[Math.floor(ROUNDS / 2)];
  console.table({ hookgate: medianRun(runs.hookgate), opa: medianRun(runs.opa) });
  console.log(`Latencies are in ms. Load average: ${loadavg()[0].toFixed(1)}`);
} finally {
  for (const child of [gateway, opa]) if (child.kill()) await once(child, 'exit');
  rmSync(scratch, { recursive: true });
}
