import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startGateway } from '../support/gateway.js';

const CALL = { tool: 'shell', args: { command: 'ls' }, taskId: 's', callId: 'c', workspace: '/srv/app' };

async function issue(gateway, user) {
  const { body } = await gateway.post('/v1/tokens', { user }, { role: 'admin' });
  return { ...body, as: { role: null, headers: { authorization: `Bearer ${body.token}` } } };
}

test('a token proves its user on every route, whatever is claimed, and administers nothing', async () => {
  const gateway = await startGateway();
  const { as } = await issue(gateway, 'dev1');
  await gateway.post('/v1/calls/before', { ...CALL, user: 'dev2' }, as);
  const input = { taskId: 's', callId: 'd', tool: 'shell' };
  await gateway.post(
    '/v1/hooks/tool.execute.before',
    { input, context: { user: 'dev2', args: CALL.args } },
    as,
  );
  await gateway.post(
    '/v1/hosts/claude-code',
    { hook_event_name: 'PreToolUse', session_id: 's', cwd: '/srv', tool_name: 'Bash', tool_input: CALL.args },
    { role: null, headers: { ...as.headers, 'x-hookgate-user': 'dev2' } },
  );
  await gateway.post('/v1/calls/before', { ...CALL, user: 'dev2', userProven: true });

  const proven = { user: 'dev1', userProven: true };
  expect(await gateway.records('kind=decision')).toMatchObject([
    proven,
    proven,
    proven,
    { user: 'dev2', userProven: false },
  ]);
  expect((await gateway.post('/v1/check', { ...CALL, user: 'dev2' }, as)).body.input).toMatchObject(proven);
  for (const path of ['/v1/audit', '/v1/approvals', '/v1/tokens'])
    expect((await gateway.get(path, as)).status).toBe(403);
  expect((await gateway.post('/v1/tokens', { user: 'root' }, as)).status).toBe(403);
});

test("one user cannot reach another's calls, records, approvals or grants", async () => {
  const gateway = await startGateway();
  const [dev1, dev2] = [await issue(gateway, 'dev1'), await issue(gateway, 'dev2')];
  const own = { taskId: 's', readKey: 'k'.repeat(32) };
  const call = { ...CALL, ...own, user: 'dev1' };
  const { callKey } = (await gateway.post('/v1/calls/before', call, dev1.as)).body;
  const seenBy = async ({ as }) => (await gateway.post('/v1/calls/records', own, as)).body.records.length;
  expect([await seenBy(dev1), await seenBy(dev2)]).toEqual([1, 0]);

  for (const { as } of [dev2, dev1]) await gateway.post('/v1/calls/after', call, as);
  const outcomes = await gateway.records('kind=outcome');
  expect(outcomes.filter((record) => record.callKey === callKey).map(({ user }) => user)).toEqual(['dev1']);

  const risky = { ...call, args: { command: 'git reset --hard' } };
  const attempt = async ({ as }) => (await gateway.post('/v1/calls/before', risky, as)).body;
  const { id } = (await attempt(dev1)).approval;
  const statusFor = async ({ as }) => (await gateway.get(`/v1/calls/approvals/${id}`, as)).status;
  expect([await statusFor(dev1), await statusFor(dev2)]).toEqual([200, 403]);
  await gateway.post(`/v1/approvals/${id}/approve`, {}, { role: 'admin' });
  expect([(await attempt(dev2)).effect, (await attempt(dev1)).effect]).toEqual(['deny', 'pass']);
});

test('tokens are recorded, kept only as hashes, and stay issued or revoked across a restart', async () => {
  const first = await startGateway();
  const issued = [
    await issue(first, 'dev1'),
    await issue(first, 'dev1'),
    await issue(first, 'dev2'),
    await issue(first, 'dev2'),
  ];
  for (const name of ['dev1', issued[2].id])
    expect((await first.hookgate('tokens', 'revoke', name)).code).toBe(0);
  expect((await first.post('/v1/tokens/dev1/revoke', {}, { role: 'admin' })).status).toBe(404);
  expect((await first.post('/v1/tokens', { user: 'a\nb' }, { role: 'admin' })).status).toBe(400);
  await first.stop();

  const gateway = await startGateway({ machine: first.machine });
  const replies = await Promise.all(issued.map(({ as }) => gateway.post('/v1/check', CALL, as)));
  expect(replies.map(({ status }) => status)).toEqual([401, 401, 401, 200]);
  const events = (await gateway.records('kind=event')).filter(({ event }) => event.startsWith('token.'));
  expect(events.map(({ event, details }) => [event, details.id])).toEqual([
    ...issued.map(({ id }) => ['token.issued', id]),
    ...issued.slice(0, 3).map(({ id }) => ['token.revoked', id]),
  ]);
  const files = readdirSync(gateway.state, { recursive: true }).map((name) => join(gateway.state, name));
  expect(
    files.filter((path) => statSync(path).isFile() && readFileSync(path).includes(issued[3].token)),
  ).toEqual([]);
});
