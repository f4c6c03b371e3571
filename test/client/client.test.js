import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Client, GatewayError } from '../../src/client/index.js';
import { startGateway } from '../support/gateway.js';
import { serveForTest } from '../support/server.js';

const CALL = { tool: 'shell', args: { command: 'ls' }, taskId: 't', callId: 'c' };
const PASS = { effect: 'pass', findings: [], callKey: 'k' };

function clientOf(settings) {
  const client = new Client(settings);
  onTestFinished(() => client.close());
  return client;
}

async function clientAgainst(handler, settings) {
  const served = await serveForTest(handler);
  return { ...served, client: clientOf({ url: served.url, token: 't', ...settings }) };
}

async function expectEverythingRefused(client, reason) {
  expect(await client.before(CALL)).toMatchObject({ effect: 'deny', message: expect.stringMatching(reason) });
  expect(await client.permission(CALL)).toMatchObject({ effect: 'deny' });
  const after = await client.after(CALL, { result: 'private' });
  expect(after).toMatchObject({ withheld: true, changed: true, result: expect.stringMatching(reason) });
  await expect(client.check(CALL)).rejects.toThrow(GatewayError);
  await expect(client.hook('tool.execute.before', CALL)).rejects.toThrow(GatewayError);
}

test('speaks to a real gateway', async () => {
  const gateway = await startGateway();
  const client = clientOf({ url: gateway.url, tokenFile: join(gateway.state, 'agent.token'), host: 'mine' });
  expect(await client.before(CALL)).toMatchObject({ effect: 'pass' });
  expect(await client.permission(CALL)).toMatchObject({ effect: 'pass' });
  expect(await client.after(CALL, { result: 'a' })).toMatchObject({ result: 'a', changed: false });
  expect((await client.check(CALL)).input.host).toBe('mine');
  expect(await client.environmentChanges({ shell: 'bash', command: 'ls' }, { A: 'b' })).toEqual({});
  await expectEverythingRefused(clientOf({ url: gateway.url, token: 'wrong' }), /401.*hookgate doctor/s);
});

describe('refuses, and names the command that recovers, when', () => {
  test.each([
    ['the gateway hangs', () => {}],
    ['the reply stops half way', (_, response) => response.write('{"effect":')],
    ['the connection is cut', (request) => request.socket.destroy()],
    ['the reply is a page', (_, response) => response.end('<html>')],
    ['the reply is empty', (_, response) => response.end('{}')],
    ['the reply is a bare pass', (_, response) => response.end('{"effect":"pass"}')],
    ['a pass comes with an error status', (_, response) => response.writeHead(500).end(JSON.stringify(PASS))],
    ['it is redirected', (_, response) => response.writeHead(307, { location: '/' }).end()],
  ])('%s', async (_name, handler) => {
    expect.hasAssertions();
    const { client } = await clientAgainst(handler, { deadlineMs: 100 });
    await expectEverythingRefused(client, /hookgate serve/);
  });

  test('the gateway is stopped, or the settings are useless', async () => {
    expect.hasAssertions();
    const { server, client, url } = await clientAgainst(() => {});
    server.close();
    for (const broken of [client, clientOf({}), clientOf({ token: 't' }), clientOf({ url, token: 'a\nb' })])
      await expectEverythingRefused(broken, /hookgate serve/);
  });
});

test('no arbitrary JSON, and no unasked-for ask, is taken for a verdict', async () => {
  let reply;
  const { client } = await clientAgainst((_, response) => response.end(JSON.stringify(reply)));
  const property = fc.asyncProperty(fc.jsonValue(), async (value) => {
    reply = value;
    expect((await client.before(CALL)).effect).toBe('deny');
  });
  const examples = ['ask', 'allow', 'PASS'].map((effect) => [{ ...PASS, effect }]);
  await fc.assert(property, { seed: 1, numRuns: 50, examples });
});

test("a caller's signal ends the wait", async () => {
  const controller = new AbortController();
  const { client } = await clientAgainst(() => controller.abort());
  expect((await client.before(CALL, controller)).message).toContain('cancelled');
});

test('keeps its connection, and replaces one that has gone stale', async () => {
  const sockets = [];
  const { client } = await clientAgainst(({ socket }, response) => {
    if (sockets.push(socket) === 3) socket.destroy();
    else response.end(JSON.stringify(PASS));
  });
  for (let call = 0; call < 3; call++) expect(await client.before(CALL)).toEqual(PASS);
  expect(new Set(sockets).size).toBe(2);
});

test('sends the names of variables and headers, and gives only the changes', async () => {
  const bodies = [];
  const { client } = await clientAgainst(async (request, response) => {
    const { output } = bodies[bodies.push(await json(request)) - 1];
    const changed = output.env
      ? { env: { ...output.env, GONE: null, NEW: '' } }
      : { headers: { KEPT: output.headers.KEPT, NEW: '' } };
    response.end(JSON.stringify({ output: changed }));
  });
  const values = { KEPT: 'private-1', GONE: 'private-2' };
  expect(await client.environmentChanges({}, values)).toEqual({ GONE: null, NEW: '' });
  expect(await client.headerChanges({}, values)).toEqual({ GONE: null, NEW: '' });
  expect(JSON.stringify(bodies)).not.toContain('private');
});
