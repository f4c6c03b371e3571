import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { auditRecordSchema } from '../../src/audit/index.js';
import { CLI, launch } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';

const shell = (command, more) => ({ tool: 'shell', args: { command }, taskId: 's1', ...more });

test('a call has a decision and an outcome that fit the schema', async () => {
  const gateway = await startGateway();
  const { body } = await gateway.post('/v1/calls/before', shell('ls', { callId: 'c1' }));
  await gateway.post('/v1/calls/after', shell('ls', { callId: 'c1', result: 'a.txt', exitCode: 0 }));

  const records = await gateway.records();
  expect(records).toMatchObject([
    { seq: 1, kind: 'event', event: 'policy.activated' },
    {
      seq: 2,
      kind: 'decision',
      effect: 'pass',
      callKey: body.callKey,
      subject: 'ls',
      input: { tool: 'shell' },
    },
    { seq: 3, kind: 'outcome', callKey: body.callKey, exitCode: 0, result: { size: 5, excerpt: 'a.txt' } },
  ]);
  for (const record of records) expect(auditRecordSchema.strict().parse(record)).toEqual(record);
});

const gapsOf = async (gateway) =>
  (await gateway.records('event=enforcement.gap')).map(({ details }) => details.gap);
const REFUSED = 'cat ~/.ssh/id_ed25519';

async function fireAfterHooks(gateway, command, callId) {
  const input = { tool: 'terminal-executeBash', taskId: 's1', callId, args: { command } };
  const output = { status: 'success', result: 'out' };
  await gateway.post('/v1/hooks/tool.execute.after', { input, output });
  await gateway.post('/v1/hooks/shell.execute.after', {
    input: { ...input, shellType: 'bash', returnCode: 3 },
    output,
  });
}

test('hooks fired one by one read as one call with its exit code, also across a crash', async () => {
  let gateway = await startGateway();
  const input = { tool: 'terminal-executeBash', taskId: 's1', callId: 'c1' };
  await gateway.post('/v1/hooks/tool.validate.before', { input, output: { args: { command: 'make' } } });
  await gateway.post('/v1/hooks/tool.execute.before', { input });
  await gateway.stop('SIGKILL');
  expect((await gateway.hookgate('audit', 'verify')).stdout).toContain('intact: 3 records');
  gateway = await startGateway({ machine: gateway.machine });
  await fireAfterHooks(gateway, 'make', 'c1');

  const records = await gateway.records('tool=terminal-executeBash');
  expect(records.map(({ kind }) => kind)).toEqual(['decision', 'decision', 'outcome', 'outcome']);
  expect(new Set(records.map(({ callKey }) => callKey)).size).toBe(1);
  expect((await gateway.hookgate('audit', 'list', '--tool', 'shell')).stdout).toMatch(
    /^#2 .* pass .* make {2}\[exit 3\]\n$/,
  );
  expect((await gateway.hookgate('audit', 'show', 'c1')).stdout.match(/\.after .*/g)).toEqual([
    '.after  exit 3',
  ]);
});

test.each([
  ['remembers the calls', false],
  ['was restarted', true],
])('broken enforcement is an event and a metric when the gateway %s', async (_name, restart) => {
  let gateway = await startGateway();
  await gateway.post('/v1/calls/before', shell(REFUSED, { callId: 'refused' }));
  await gateway.post('/v1/calls/before', shell('ls', { callId: 'changed' }));
  await gateway.post('/v1/calls/before', shell('pwd'));
  const asked = await gateway.post(
    '/v1/calls/before',
    shell('git reset --hard', { callId: 'asked', canPrompt: true }),
  );
  expect(asked.body.effect).toBe('ask');
  if (restart) {
    await gateway.stop();
    gateway = await startGateway({ machine: gateway.machine });
  }

  await gateway.post('/v1/calls/after', shell('pwd'));
  await gateway.post('/v1/calls/after', shell('git reset --hard', { callId: 'asked' }));
  await gateway.post('/v1/calls/after', shell('id', { callId: 'aborted', host: 'dsh', status: 'error' }));
  expect(await gapsOf(gateway)).toEqual([]);

  await gateway.post('/v1/calls/after', shell(REFUSED, { callId: 'refused' }));
  await gateway.post('/v1/calls/after', shell('ls /', { callId: 'changed' }));
  await fireAfterHooks(gateway, 'id', 'unseen');
  await gateway.post('/v1/calls/after', shell('pwd'));
  expect(await gapsOf(gateway)).toEqual([
    'refused_call_ran',
    'arguments_changed',
    'unjudged_call_ran',
    'unjudged_call_ran',
  ]);
  expect(await gateway.metrics()).toContain('hookgate_enforcement_gaps_total{gap="unjudged_call_ran"} 2');
  expect((await gateway.hookgate('audit', 'list', '--effect', 'deny')).stdout).toContain(
    'GAP: refused_call_ran',
  );
});

test('variables and headers are only named, and a model request that nothing changed is not recorded', async () => {
  const plugin = `export default { id: 'team', setup({ hooks }) {
    hooks.on('chat.headers', (input, output) => { if (input.taskId) output.headers['x-team'] = 'plain-value'; });
    hooks.on('shell.env', (_, output) => { output.env.TEAM = 'plain-value'; });
  } };`;
  const gateway = await startGateway({
    state: { 'team.mjs': plugin, 'hookgate.yaml': 'plugins: [team.mjs]' },
  });
  await gateway.post('/v1/hooks/chat.params', { input: {} });
  await gateway.post('/v1/hooks/chat.headers', { input: {} });
  await gateway.post('/v1/hooks/chat.headers', {
    input: { taskId: 's1' },
    output: { headers: { a: 'plain-value' } },
  });
  await gateway.post('/v1/hooks/shell.env', {
    input: { shell: 'bash', command: 'ls' },
    output: { env: { A: 'plain-value' } },
  });

  const records = await gateway.records('kind=decision');
  expect(records).toMatchObject([
    { hook: 'chat.headers', changes: { set: ['x-team'] } },
    { hook: 'shell.env', changes: { set: ['TEAM'] } },
  ]);
  expect(JSON.stringify(records)).not.toContain('plain-value');
});

test('a secret deep in a file is found by its value, although neither is stored', async () => {
  const token = `ghp_${'Zq8Lr2Vx9Tn4'.repeat(3)}`;
  const content = `${'filler\n'.repeat(5000)}${token}\nthe end`;
  const gateway = await startGateway();
  const args = { path: 'notes.txt', content };
  await gateway.post('/v1/calls/before', { tool: 'write', args });
  await gateway.post('/v1/calls/after', { tool: 'write', args: { path: 'notes.txt' }, result: content });

  const records = await gateway.records(`text=${token}`);
  expect(records).toMatchObject([{ args: { content: { size: content.length } } }, { kind: 'outcome' }]);
  expect(records[1].notes.secrets.redacted[0].kind).toMatch(/^github/);
  expect(JSON.stringify(records)).not.toMatch(/Zq8Lr2|the end/);
  const { done } = launch(process.execPath, [CLI, 'audit', 'list', '--secret'], {
    env: gateway.env,
    input: `${token}\n`,
  });
  expect((await done).stdout).toContain('notes.txt');
});

test('a call that cannot be recorded is refused', async () => {
  const gateway = await startGateway();
  await gateway.post('/v1/calls/before', shell('ls'));
  rmSync(join(gateway.state, 'audit.db'));
  const { body } = await gateway.post('/v1/calls/before', shell('ls'));
  expect(body).toMatchObject({ effect: 'deny', message: expect.stringContaining('audit cannot be written') });
  expect((await gateway.get('/readyz')).status).toBe(503);
  expect(await gateway.metrics()).toContain('hookgate_audit_write_failures_total 1');
});

test('the audit routes name a bad filter, and stream an export', async () => {
  const gateway = await startGateway();
  for (const query of ['since=soon', 'limit=1001', 'effect=block', 'cursor=x', 'usr=ann']) {
    const { status, body } = await gateway.get(`/v1/audit?${query}`);
    expect([status, body.detail]).toEqual([400, expect.stringContaining(query.split('=')[0])]);
  }
  await gateway.post('/v1/calls/before', shell('ls'));
  expect((await gateway.get('/v1/audit/export')).body).toBe(
    (await gateway.hookgate('audit', 'export')).stdout,
  );
  expect((await gateway.get('/v1/audit/checkpoint')).body).toMatch(/^hookgate\/\S+\n2\n/);
});

test('a skill that is installed after it was refused is a gap', async () => {
  const gateway = await startGateway();
  for (const url of ['https://skills.example/a.zip', 'http://skills.example/a.zip']) {
    await gateway.post('/v1/hooks/skill.install.before', { input: { source: 'url', url } });
    await gateway.post('/v1/hooks/skill.install.after', { input: { source: 'url', url, skillName: 'a' } });
  }
  expect(await gateway.records('event=enforcement.gap')).toMatchObject([
    { subject: 'http://skills.example/a.zip' },
  ]);
});

test('a secret that a command marks as one is not kept where it recurs unmarked', async () => {
  const gateway = await startGateway();
  const secret = 'Ab3dE9fGh1jK2mN4z';
  const call = shell(`TOKEN=${secret}; deploy ${secret}`);
  await gateway.post('/v1/calls/before', call);
  await gateway.post('/v1/calls/after', { ...call, result: `using ${secret}` });
  const records = await gateway.records('tool=shell');
  expect(records.at(-1).result.excerpt).toMatch(/^using REDACTED_/);
  expect(JSON.stringify(records)).not.toContain(secret);
});
