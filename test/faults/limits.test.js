import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { MAX_IN_FLIGHT } from '../../src/server/capacity.js';
import { startGateway } from '../support/gateway.js';
import { eventually, expectIntact, shell, verdict } from './support.js';

const MIB = 1024 * 1024;

/** Sends the start of a request and then nothing. `reply` grows with what comes back. */
async function stalled(gateway, text) {
  const socket = connect(new URL(gateway.url).port, '127.0.0.1');
  const client = { socket, reply: '', closed: new Promise((resolve) => socket.on('close', resolve)) };
  socket.on('error', () => {}).on('data', (bytes) => (client.reply += bytes));
  onTestFinished(() => socket.destroy());
  await once(socket, 'connect');
  socket.write(text);
  return client;
}

const head = (gateway, length, path = '/v1/calls/before') =>
  `POST ${path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${gateway.token('agent')}\r\ncontent-length: ${length}\r\n\r\n`;

/** Unlike `fetch`, this does not copy `body`. */
async function send(gateway, path, body, headers) {
  const sent = request(gateway.url + path, {
    method: 'POST',
    headers: { authorization: `Bearer ${gateway.token('agent')}`, ...headers },
  });
  const [response] = await once(sent.end(body), 'response');
  return { status: response.statusCode, body: JSON.parse(Buffer.concat(await response.toArray())) };
}

const codexResult = (tool_response) => ({
  hook_event_name: 'PostToolUse',
  tool_name: 'Bash',
  tool_input: { command: 'ls' },
  tool_response,
});

test('clients that stall hold up nobody, and one that never finishes its headers is cut off', async () => {
  const gateway = await startGateway();
  const inHeaders = await stalled(gateway, 'POST /v1/calls/before HTTP/1.1\r\nhost: loc');
  const inBody = await stalled(gateway, `${head(gateway, 100)}{"tool":"shell"`);
  expect((await verdict(gateway)).effect).toBe('pass');
  inBody.socket.destroy();
  await eventually(() => expect(gateway.output.stderr).toContain('the client stopped sending it'));
  await inHeaders.closed;
  expect(inHeaders.reply).toContain('408');
  expect(await gateway.records('kind=decision')).toHaveLength(1);
});

test('a call whose client leaves before the reply is still recorded', async () => {
  const gateway = await startGateway();
  const body = JSON.stringify(shell('echo gone'));
  (await stalled(gateway, head(gateway, body.length) + body)).socket.end();
  await eventually(async () =>
    expect(await gateway.records('text=gone')).toMatchObject([{ effect: 'pass' }]),
  );
});

test('a body that is announced as too large is refused before it is sent', async () => {
  const gateway = await startGateway();
  const client = await stalled(gateway, head(gateway, 10_000 * MIB));
  await eventually(() => expect(client.reply).toMatch(/413[^]*larger than 32 MiB/));
});

test.each([
  ['nested more than 128', `${'['.repeat(129)}${']'.repeat(129)}`],
  ['more than 250000 values', `[${'0,'.repeat(250_000)}0]`],
])('a call with arguments that are %s is refused, and recorded if a host sent it', async (cause, json) => {
  const gateway = await startGateway();
  const args = `{"command":"ls","more":${json}}`;
  expect(await gateway.post('/v1/calls/before', `{"tool":"shell","args":${args}}`)).toMatchObject({
    status: 413,
    body: { detail: expect.stringContaining(cause) },
  });
  const event = `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":${args}}`;
  expect((await gateway.post('/v1/hosts/codex', event)).body.hookSpecificOutput).toMatchObject({
    permissionDecision: 'deny',
    permissionDecisionReason: expect.stringContaining(cause),
  });
  expect(await gateway.records('kind=decision')).toMatchObject([{ host: 'codex', effect: 'deny' }]);
});

test('with no room for large bodies, they are refused or withheld while smaller ones go on', async () => {
  const gateway = await startGateway();
  const holders = [
    await stalled(gateway, head(gateway, 32 * MIB)),
    await stalled(gateway, head(gateway, 32 * MIB)),
  ];
  const write = (size) =>
    gateway.post('/v1/check', { tool: 'write', args: { path: 'a', content: 'x'.repeat(size) } });
  await eventually(async () => expect((await write(2 * MIB)).body.code).toBe('overloaded'));
  expect((await write(MIB / 2)).status).toBe(200);
  const { body } = await gateway.post('/v1/hosts/codex', codexResult('x'.repeat(2 * MIB)));
  expect(body.reason).toMatch(/withheld.*too much to do/);
  expect(await gateway.records('kind=outcome')).toMatchObject([{ subject: 'ls' }]);

  for (const { socket } of holders) socket.destroy();
  await eventually(async () => expect((await write(2 * MIB)).status).toBe(200));
});

test('a gigabyte of bodies at once, in the shapes that cost most, stays under the memory cap', async () => {
  const gateway = await startGateway();
  const outcome = (json) => Buffer.from(`{"tool":"shell","args":{"command":"ls"},${json}}`);
  const bodies = [
    `"result":"${'a line of text '.repeat(2 * MIB)}"`,
    `"result":"${'x'.repeat(40 * MIB)}"`,
    `"resultObject":{"a":[${'{},'.repeat(10 * MIB)}0]}`,
    `"resultObject":${'['.repeat(30 * MIB)}`,
  ].map(outcome);
  const replies = await Promise.all(
    Array.from({ length: 32 }, (_, index) =>
      send(
        gateway,
        '/v1/calls/after',
        bodies[index % 4],
        index % 8 < 4 ? {} : { 'transfer-encoding': 'chunked' },
      ),
    ),
  );
  expect(replies.filter(({ status }) => status !== 200)).toEqual([]);
  expect(replies.filter(({ body }, index) => index % 4 > 0 && !body.withheld)).toEqual([]);
  await eventually(async () => expect(await gateway.records('kind=outcome')).toHaveLength(32));
  const [, peak] =
    process.platform === 'linux'
      ? /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${gateway.child.pid}/status`, 'utf8'))
      : /^\w*process_resident_memory_bytes (\d+)\d{3}$/m.exec(await gateway.metrics());
  expect(peak / 1024).toBeLessThan(1024);
});

test('past the requests that may be in flight, calls are refused at once, and hosts get a recorded refusal', async () => {
  const gateway = await startGateway();
  const waiting = await Promise.all(
    Array.from({ length: MAX_IN_FLIGHT }, () => stalled(gateway, head(gateway, 100))),
  );
  const check = () => gateway.post('/v1/check', shell('ls'));
  await eventually(async () => expect((await check()).status).toBe(429));
  expect((await check()).headers.get('retry-after')).toBe('1');
  const call = { ...codexResult(), hook_event_name: 'PreToolUse' };
  expect((await gateway.post('/v1/hosts/codex', call)).body.hookSpecificOutput).toMatchObject({
    permissionDecision: 'deny',
    permissionDecisionReason: expect.stringContaining('too much to do'),
  });
  expect((await gateway.post('/v1/hosts/codex', codexResult('a.txt'))).body.decision).toBe('block');
  expect(await gateway.records('host=codex&kind=decision&kind=outcome')).toHaveLength(2);

  for (const { socket } of waiting) socket.destroy();
  await eventually(async () => expect((await check()).status).toBe(200));
  await expectIntact(gateway);
});

test('a flood of bad tokens is throttled, hardly logged, and never locks out a good one', async () => {
  const gateway = await startGateway();
  const flood = 'GET /v1/audit HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer wrong\r\n\r\n'.repeat(
    3000,
  );
  const client = await stalled(gateway, flood);
  await client.closed;
  expect(await gateway.metrics()).toMatch(/^hookgate_request_errors_total\{code="overloaded"\} [1-9]/m);
  expect((await verdict(gateway)).effect).toBe('pass');
  const seconds = new Set(gateway.output.stderr.match(/T\d\d:\d\d:\d\d/g)).size;
  // One second of the clock can hold parts of two of the gateway's, which log 20 each.
  expect(gateway.output.stderr.match(/unauthorized/g).length).toBeLessThanOrEqual(40 * seconds);
});
