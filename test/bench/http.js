// Usage: node test/bench/http.js [--commands FILE]
// Verdicts a second over HTTP, beside OPA's server with decision logs and the same rules.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../system/fleet/postgres.js';
import { programPath } from '../system/programs.js';
import { quantile, scratchAccount, shellCommands, startGateway } from './support.js';

const CONNECTIONS = 32;
const SECONDS = 5;
const ROUNDS = 5;

const calls = shellCommands().map(({ command, cwd, home }, index) => ({
  tool: 'shell',
  args: { command },
  workspace: cwd,
  home,
  taskId: `${cwd}-${index % 16}`,
  callId: `call-${index}`,
  canPrompt: true,
}));

const account = scratchAccount();
const file = (name) => join(account.home, name);
const gateway = await startGateway(account);

// OPA runs the pack's sources with the same data, and is handed our facts ready-made.
execFileSync('tar', ['-xzf', 'policies/default.bundle', '-C', account.home], { stdio: 'ignore' });
const opaAddress = `127.0.0.1:${await freePort()}`;
const opaArgs = [
  ...`run --server --addr ${opaAddress} --disable-telemetry --log-level error`.split(' '),
  ...['*_test.rego', '*.yaml', '.*'].flatMap((pattern) => ['--ignore', pattern]),
  '--set=decision_logs.console=true',
];
const opa = spawn(programPath('opa'), [...opaArgs, 'policies', file('data.json')], {
  stdio: ['ignore', 'ignore', openSync(file('decisions.log'), 'w')],
});
const opaUrl = `http://${opaAddress}/v1/data/hookgate/decision`;

function load(url, bodies) {
  writeFileSync(file('bodies'), bodies.map((body) => JSON.stringify(body)).join('\n'));
  const options = ['-t1', `-c${CONNECTIONS}`, `-d${SECONDS}`, '-s', resolve('test/bench/http.lua')];
  const report = account.run(programPath('wrk'), [...options, url, '--', file('bodies'), gateway.agentToken]);
  const run = JSON.parse(report.trim().split('\n').at(-1));
  if (run.errors > 0) throw new Error(`${url} failed ${run.errors} requests`);
  return run;
}

try {
  while (!(await fetch(`http://${opaAddress}/health`).catch(() => {}))?.ok) {
    if (opa.exitCode !== null) throw new Error(readFileSync(file('decisions.log'), 'utf8'));
    await sleep(100);
  }
  const inputs = [];
  for (const call of calls) {
    const { input, findings } = await gateway.json('/v1/check', call);
    const { result } = await (
      await fetch(opaUrl, { method: 'POST', body: JSON.stringify({ input }) })
    ).json();
    if (result.findings.length !== findings.length)
      throw new Error(`OPA disagrees on ${JSON.stringify(input)}`);
    inputs.push({ input });
  }
  if (!readFileSync(file('decisions.log'), 'utf8').includes('decision_id'))
    throw new Error('OPA logs no decisions');

  // They take turns, and the first round only warms them up.
  const rounds = Array.from({ length: ROUNDS + 1 }, () => ({
    Hookgate: load(`${gateway.url}/v1/calls/before`, calls),
    OPA: load(opaUrl, inputs),
  })).slice(1);
  const rowOf = (name) => {
    const median = (figure) => quantile(rounds.map((round) => round[name][figure]));
    return { 'verdicts a second': median('perSecond'), 'median ms': median('p50'), 'p99 ms': median('p99') };
  };
  console.table({ Hookgate: rowOf('Hookgate'), OPA: rowOf('OPA') });
  const ratios = rounds.map(({ Hookgate, OPA }) => (Hookgate.perSecond / OPA.perSecond).toFixed(2));
  console.log(`Times OPA's rate, by round: ${ratios.join(', ')}. ${calls.length} commands.`);
} finally {
  await gateway.stop();
  if (opa.kill()) await once(opa, 'exit');
}
