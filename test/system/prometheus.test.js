import { readdirSync, readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { launch } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { TOKENS } from '../support/secrets.js';
import { programPath } from './programs.js';
import { queriesWithoutData, startPrometheus } from './prometheus.js';

const read = (path) => readFileSync(path, 'utf8');
const ALERTS = ['alerts.yml', 'fleet-alerts.yml']
  .flatMap((file) => parse(read(`dashboards/prometheus/${file}`)).groups)
  .flatMap(({ rules }) => rules);

test.each([
  ['check', 'config', 'dashboards/prometheus/prometheus.yml'],
  ['check', 'config', 'dashboards/prometheus/hub.yml'],
  ['test', 'rules', 'test/system/alerts.test.yml'],
  ['test', 'rules', 'test/system/fleet/alerts.test.yml'],
])('promtool %s %s passes', async (...args) => {
  expect(await launch(programPath('promtool'), args, {}).done).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('SUCCESS'),
  });
});

test.each(ALERTS)('$alert has a test and a runbook entry', ({ alert }) => {
  expect(read('test/system/alerts.test.yml') + read('test/system/fleet/alerts.test.yml')).toContain(
    `alertname: ${alert}\n`,
  );
  expect(read('docs/metrics.md')).toContain(`### ${alert}\n`);
});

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
  const query = await startPrometheus(new URL(gateway.url).host, 'alerts.yml');
  const patiently = { timeout: 60_000, interval: 1000 };
  // The alert on secrets samples every 15 s, and needs one sample from before the first secret.
  await vi.waitFor(
    async () =>
      expect(await query('count_over_time(hookgate_secrets_exposed_total[1m:15s])')).not.toEqual([]),
    patiently,
  );

  const dashboards = readdirSync('dashboards/grafana').filter((file) => file !== 'fleet.json');
  let round = 0;
  await vi.waitFor(async () => {
    await sendTraffic(gateway, round++);
    expect(await queriesWithoutData(query, dashboards)).toEqual([]);
  }, patiently);

  await vi.waitFor(async () => {
    const firing = (await query('ALERTS{alertstate="firing",alertname!="HookgateDenialSurge"}')).map(
      ({ metric }) => metric.alertname,
    );
    expect(firing.toSorted()).toEqual(['HookgateRefusedCallRan', 'HookgateSecretExposed']);
  }, patiently);
});
