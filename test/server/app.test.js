import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { expect, test } from 'vitest';
import { ERROR_STATUS } from '../../src/errors.js';
import { ROUTES } from '../../src/server/app.js';
import { MAX_BODY_BYTES } from '../../src/server/body.js';
import { openApiDocument } from '../../src/server/openapi.js';
import { startGateway } from '../support/gateway.js';

test('each route takes only the tokens that it should', async () => {
  const gateway = await startGateway();
  const refusals = {
    anyone: [],
    local: [],
    agent: [[null, 401]],
    admin: [
      [null, 401],
      ['agent', 403],
    ],
  };
  for (const { method, path, access } of ROUTES) {
    for (const [role, status] of refusals[access]) {
      const reply = await (method === 'get' ? gateway.get(path, { role }) : gateway.post(path, {}, { role }));
      expect([path, role, reply.status]).toEqual([path, role, status]);
    }
  }
  const wrong = { authorization: `Bearer ${gateway.token('agent').replace(/.$/, 'x')}` };
  expect((await gateway.post('/v1/check', { tool: 'x' }, { headers: wrong })).status).toBe(401);
  expect((await gateway.post('/v1/check', { tool: 'x' }, { role: 'admin' })).status).toBe(200);
  for (const path of ['/healthz', '/readyz', '/metrics'])
    expect((await gateway.get(path, { role: null })).status).toBe(200);
});

test('a foreign Host or Origin is refused', async () => {
  const { url } = await startGateway();
  const statusWith = async (headers) =>
    (await once(get(`${url}/metrics`, { headers, agent: false }), 'response'))[0].resume().statusCode;
  for (const host of ['example.com', '127.0.0.1.example.com', 'localhost.example.com:80'])
    expect(await statusWith({ host })).toBe(403);
  for (const origin of ['https://example.com', 'null', 'http://127.0.0.1:1'])
    expect(await statusWith({ origin })).toBe(403);
  expect(await statusWith({ host: 'LOCALHOST:9' })).toBe(200);
  expect(await statusWith({ origin: url })).toBe(200);
});

test('a bad request gets a problem document that names the cause', async () => {
  const gateway = await startGateway();
  const cases = [
    ['/v1/check', '{"tool": ', 400, 'not valid JSON'],
    ['/v1/check', '[]', 400, 'body:'],
    ['/v1/check', { tool: 1 }, 400, 'tool:'],
    ['/v1/check', { tool: 'shell', home: 'dev' }, 400, 'home: must be an absolute path'],
    ['/v1/hooks/tool.execute.before', { input: { tool: 'x', taskId: 't' } }, 400, 'input.callId:'],
    [
      '/v1/hooks/chat.params',
      { input: {}, output: { maxCompletionTokens: -1 } },
      400,
      'output.maxCompletionTokens:',
    ],
    ['/v1/hosts/claude-code', { hook_event_name: 'PreToolUse' }, 400, 'tool_name:'],
    ['/v1/hooks/tool.before', {}, 404, 'POST /v1/hooks/tool.execute.before'],
    ['/v1/check', '['.repeat(100_000) + ']'.repeat(100_000), 413, 'nested'],
    ['/v1/check', ' '.repeat(MAX_BODY_BYTES + 1), 413, 'larger than 32 MiB'],
  ];
  for (const [path, body, status, detail] of cases) {
    const reply = await gateway.post(path, body);
    expect(reply).toMatchObject({ status, body: { status, detail: expect.stringContaining(detail) } });
    expect(ERROR_STATUS[reply.body.code]).toBe(status);
    expect(reply.headers.get('content-type')).toBe('application/problem+json');
  }
  expect((await gateway.post('/v1/check', '\uFEFF{"tool":"x"}\r\n')).status).toBe(200);
});

test('the OpenAPI document is current (`npm test -- -u` rewrites it)', async () => {
  await expect(`${JSON.stringify(openApiDocument(ROUTES), null, 2)}\n`).toMatchFileSnapshot(
    '../../docs/openapi.json',
  );
});

test('the HTTP reference has every error code, and no others', () => {
  const documented = [...readFileSync('docs/http.md', 'utf8').matchAll(/^\| `(\w+)` \| (\d{3}) \|/gm)];
  expect(Object.fromEntries(documented.map(([, code, status]) => [code, Number(status)]))).toEqual(
    ERROR_STATUS,
  );
});
