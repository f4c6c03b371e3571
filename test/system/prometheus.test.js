import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { launch } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { scratchDirectory } from '../support/scratch.js';
import { TOKENS } from '../support/secrets.js';
import { serveForTest } from '../support/server.js';
import { programPath } from './programs.js';

const read = (path) => readFileSync(path, 'utf8');
const ALERTS = parse(read('dashboards/prometheus/alerts.yml')).groups.flatMap(({ rules }) => rules);
const VARIABLES = { $job: 'hookgate', $instance: '.+', $__range: '5m', $__rate_interval: '1m' };

test.each([
  ['check', 'config', 'dashboards/prometheus/prometheus.yml'],
  ['test', 'rules', 'test/system/alerts.test.yml'],
])('promtool %s %s passes', async (...args) => {
  expect(await launch(programPath('promtool'), args, {}).done).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('SUCCESS'),
  });
});

test.each(ALERTS)('$alert has a test and a runbook entry', ({ alert }) => {
  expect(read('test/system/alerts.test.yml')).toContain(`alertname: ${alert}\n`);
  expect(read('docs/metrics.md')).toContain(`### ${alert}\n`);
});

async function startPrometheus(target) {
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [join(process.cwd(), 'dashboards/prometheus/alerts.yml')],
    scrape_configs: [{ job_name: 'hookgate', static_configs: [{ targets: [target] }] }],
  };
  const cwd = scratchDirectory({ 'prometheus.yml': stringify(config) });
  const { server, port, url } = await serveForTest(() => {});
  server.close();
  const args = [
    '--config.file=prometheus.yml',
    '--storage.tsdb.path=data',
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  launch(programPath('prometheus'), args, { cwd, env: {} });
  return async (query) =>
    (await (await fetch(`${url}/api/v1/query?${new URLSearchParams({ query })}`)).json()).data.result;
}

/** One of everything that the dashboards show. */
async function sendTraffic(gateway, round) {
  const shell = (command, rest) => ({
    tool: 'shell',
    args: { command },
    taskId: `s${round}`,
    callId: command,
    workspace: gateway.project,
    ...rest,
  });
  const before = async (...call) => (await gateway.post('/v1/calls/before', shell(...call))).body;
  const after = (...call) => gateway.post('/v1/calls/after', shell(...call));
  const result = TOKENS['github-token'];

  await before('npm publish');
  await before('git clean -fd', { canPrompt: true });
  await gateway.post(
    `/v1/approvals/${(await before('git reset --hard')).approval.id}/approve`,
    {},
    { role: 'admin' },
  );
  await before('make');
  await after('make', { result });
  await before('cat ~/.ssh/id_rsa');
  await after('cat ~/.ssh/id_rsa', { result, resultIsFinal: true });
  await gateway.post('/v1/hooks/chat.params', { input: {} });
  await gateway.post('/v1/check', 'not JSON');
}

test('under traffic, every dashboard query returns data and the alerts that should fire do', async () => {
  const gateway = await startGateway({
    state: {
      'hookgate.yaml': 'plugins: [faulty.mjs]\npolicy: policy',
      'faulty.mjs':
        "export default { id: 'faulty', setup: ({ hooks }) => hooks.on('chat.params', () => JSON.parse('')) };",
      'policy/policy.yaml': 'rules:\n  publish_package: { mode: monitor }',
    },
  });
  const query = await startPrometheus(new URL(gateway.url).host);
  const patiently = { timeout: 60_000, interval: 1000 };
  // The alert on secrets samples every 15 s, and needs one sample from before the first secret.
  await vi.waitFor(
    async () =>
      expect(await query('count_over_time(hookgate_secrets_exposed_total[1m:15s])')).not.toEqual([]),
    patiently,
  );

  const expressions = readdirSync('dashboards/grafana')
    .flatMap((file) => JSON.parse(read(`dashboards/grafana/${file}`)).panels)
    .flatMap(({ targets }) =>
      targets.map(({ expr }) => expr.replaceAll(/\$\w+/g, (name) => VARIABLES[name])),
    );
  expect(expressions).not.toEqual([]);

  let round = 0;
  await vi.waitFor(async () => {
    await sendTraffic(gateway, round++);
    const withoutData = [];
    for (const expression of expressions) {
      if (!(await query(expression)).some(({ value }) => value[1] !== 'NaN')) withoutData.push(expression);
    }
    expect(withoutData).toEqual([]);
  }, patiently);

  await vi.waitFor(async () => {
    const firing = (await query('ALERTS{alertstate="firing",alertname!="HookgateDenialSurge"}')).map(
      ({ metric }) => metric.alertname,
    );
    expect(firing.toSorted()).toEqual(['HookgateRefusedCallRan', 'HookgateSecretExposed']);
  }, patiently);
});
