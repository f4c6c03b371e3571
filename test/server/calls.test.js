import { expect, test } from 'vitest';
import { startGateway } from '../support/gateway.js';

const shell = (command, rest) => ({
  tool: 'shell',
  args: { command },
  taskId: 't',
  home: '/home/dev',
  workspace: '/home/dev/project',
  ...rest,
});

test('a call gets one decision and one outcome', async () => {
  const gateway = await startGateway();
  const { body: verdict } = await gateway.post('/v1/calls/before', shell('make'));
  const { body: result } = await gateway.post(
    '/v1/calls/after',
    shell('make', { result: 'built', exitCode: 2 }),
  );
  expect(verdict).toEqual({ effect: 'pass', findings: [], callKey: expect.any(String) });
  expect(result).toEqual({ status: 'success', result: 'built', changed: false, withheld: false });
  expect(await gateway.records('tool=shell')).toMatchObject([
    { kind: 'decision', callKey: verdict.callKey },
    { kind: 'outcome', callKey: verdict.callKey, exitCode: 2 },
  ]);
});

test('an ask is sent only to a caller that can prompt', async () => {
  const gateway = await startGateway();
  const effect = async (rest) =>
    (await gateway.post('/v1/calls/before', shell('git reset --hard', rest))).body.effect;
  expect([await effect(), await effect({ canPrompt: true })]).toEqual(['deny', 'ask']);
});

test("a session's first directory decides its workspace, and home never is one", async () => {
  const gateway = await startGateway();
  for (const [taskId, cwd] of [
    ['a', '/home/dev/project'],
    ['a', '/home/dev/other'],
    ['b', '/home/dev'],
    ['b', '/home/dev/other'],
  ]) {
    await gateway.post('/v1/calls/before', shell('ls', { taskId, cwd, workspace: undefined }));
  }
  const workspaces = (await gateway.records('tool=shell')).map(({ input }) => input.workspace);
  expect(workspaces).toEqual(['/home/dev/project', '/home/dev/project', undefined, undefined]);
});

test('a session keeps its workspace, named or found, through a restart', async () => {
  const first = await startGateway();
  const elsewhere = { cwd: '/home/dev/other', workspace: undefined };
  await first.post('/v1/calls/before', shell('ls', { taskId: 'named' }));
  await first.post('/v1/calls/before', shell('ls', { ...elsewhere, taskId: 'found', cwd: '/home/dev/app' }));
  await first.stop();

  const second = await startGateway({ machine: first.machine });
  for (const taskId of ['named', 'found'])
    await second.post('/v1/calls/before', shell('rm -rf src', { ...elsewhere, taskId, canPrompt: true }));
  expect((await second.records('tool=shell&kind=decision')).slice(2)).toMatchObject([
    { input: { workspace: '/home/dev/project' }, findings: [{ rule: 'delete_outside_workspace' }] },
    { input: { workspace: '/home/dev/app' }, findings: [{ rule: 'delete_outside_workspace' }] },
  ]);
});

test('check explains a verdict, and neither records nor counts it', async () => {
  const gateway = await startGateway();
  const { body } = await gateway.post('/v1/check', { ...shell('rm -rf ../other'), tool: 'Bash' });
  expect(body).toMatchObject({
    input: { tool: 'shell', files: [{ path: '/home/dev/other', op: 'delete' }] },
  });
  expect(body.findings[0]).toMatchObject({
    rule: expect.any(String),
    effect: body.effect,
    reason: expect.any(String),
  });
  expect(await gateway.records('tool=shell')).toEqual([]);
  expect(await gateway.metrics()).not.toContain('hookgate_verdicts_total{');
});

test("metrics cover the verdict, and take no label from an agent's text", async () => {
  const gateway = await startGateway();
  const { body } = await gateway.post(
    '/v1/calls/before',
    shell('git reset --hard chosen', { host: 'chosen', user: 'chosen', taskId: 'chosen' }),
  );
  await gateway.post('/v1/calls/before', { tool: 'chosen', host: 'claude-code' });
  await gateway.get('/chosen');
  const [{ policyRevision }] = await gateway.records('effect=deny');
  const metrics = await gateway.metrics();
  for (const line of [
    'hookgate_verdicts_total{hook="tool.execute.before",host="other",effect="deny"} 1',
    'hookgate_verdicts_total{hook="tool.execute.before",host="claude-code",effect="pass"} 1',
    `hookgate_findings_total{rule="${body.findings[0].rule}",effect="ask"} 1`,
    'hookgate_hook_duration_seconds_count{hook="tool.execute.before"} 2',
    'hookgate_policy_duration_seconds_count 2',
    'hookgate_audit_write_duration_seconds_count 2',
    `hookgate_policy_info{revision="${policyRevision}"} 1`,
    'hookgate_process_resident_memory_bytes',
  ]) {
    expect(metrics).toContain(line);
  }
  expect(metrics).not.toContain('chosen');
});
