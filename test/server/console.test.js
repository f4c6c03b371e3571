import { expect, test, vi } from 'vitest';
import { numbered, scratchAudit, tamper } from '../audit/support.js';
import { startGateway } from '../support/gateway.js';

const as = (token) => ({ role: null, headers: { authorization: `Bearer ${token}` } });

test('a link signs in once, and its session is an administrator until it signs out', async () => {
  const gateway = await startGateway();
  const link = new URL((await gateway.hookgate('console')).stdout);
  const code = new URLSearchParams(link.hash.slice(1)).get('code');
  expect((await gateway.get('/v1/status', as(code))).status).toBe(401);
  expect((await gateway.post('/v1/console/sign-in', {}, { role: 'agent' })).status).toBe(401);

  const { body, headers } = await gateway.post('/v1/console/sign-in', {}, as(code));
  expect(headers.get('set-cookie')).toBeNull();
  expect((await gateway.post('/v1/console/sign-in', {}, as(code))).status).toBe(401);
  const session = as(body.token);
  const { name } = (await gateway.get('/v1/status', session)).body;
  expect(await gateway.records('event=console.signed_in')).toMatchObject([{ details: { by: name } }]);
  expect((await gateway.post('/v1/console/links', {}, session)).status).toBe(403);

  const call = { tool: 'shell', args: { command: 'git reset --hard' }, cwd: gateway.project };
  const approve = `/v1/approvals/${(await gateway.post('/v1/calls/before', call)).body.approval.id}/approve`;
  const fromElsewhere = { ...session, headers: { ...session.headers, origin: 'http://127.0.0.1:3000' } };
  expect((await gateway.post(approve, {}, fromElsewhere)).status).toBe(403);
  const { decision } = (await gateway.post(approve, { by: 'someone else' }, session)).body;
  expect(decision).toMatchObject({ by: name, via: 'console' });

  await gateway.post('/v1/console/sign-out', {}, session);
  expect((await gateway.get('/v1/status', session)).status).toBe(401);
});

test('the console serves its own files and no others, under a strict policy', async () => {
  const gateway = await startGateway();
  const get = (path) => gateway.get(path, { role: null });
  const page = await get('/console');
  expect(page.headers.get('content-security-policy')).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect((await get('/console/console.js')).headers.get('content-type')).toContain('text/javascript');
  for (const name of ['activity', '..%2Fcli.js'])
    expect((await get(`/console/${name}`)).body).toBe(page.body);
});

test('verification in the background finds an edited record', async () => {
  const { machine, state, log } = await scratchAudit(numbered(5));
  await log.close();
  const gateway = await startGateway({ machine });
  async function verify() {
    await gateway.post('/v1/audit/verification', {}, { role: 'admin' });
    const status = async () => (await gateway.get('/v1/audit/verification')).body;
    await vi.waitFor(async () => expect((await status()).running).toBe(false), { timeout: 20_000 });
    return (await status()).last;
  }
  expect(await verify()).toMatchObject({ intact: true, problems: [] });
  tamper(state, "UPDATE records SET body = replace(body, 'echo 2', 'echo 9')");
  expect(await verify()).toMatchObject({ intact: false, problems: [expect.stringContaining('record 2')] });
});
