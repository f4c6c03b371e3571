import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { numbered, parseLines, scratchAudit } from './support.js';

const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

/** `receiver.answer` gives the status for a body, or nothing to leave the request hanging. */
async function startReceiver() {
  const receiver = { accepted: [], refused: 0, answer: () => 200 };
  async function receive(request, response) {
    const body = await text(request);
    const status = receiver.answer(body);
    if (status === 200) receiver.accepted.push({ body, headers: request.headers });
    else receiver.refused++;
    if (status) response.writeHead(status, { location: '/sign-in' }).end('{}');
  }
  const server = createServer((request, response) => void receive(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${server.address().port}/v1/logs`;
  receiver.records = () => receiver.accepted.flatMap(({ body }) => parseLines(body));
  return receiver;
}

const configured = (audit) => scratchMachine({ state: { 'hookgate.yaml': JSON.stringify({ audit }) } });
const call = (gateway) => gateway.post('/v1/calls/before', { tool: 'shell', args: { command: 'ls' } });

test('nothing is lost, and nothing accepted is sent again, across an outage and a crash', async () => {
  const receiver = await startReceiver();
  const machine = configured({ forward: { url: receiver.url, headers: { authorization: 'Bearer abc' } } });
  let gateway = await startGateway({ machine });
  await call(gateway);
  await eventually(() => expect(receiver.records()).toHaveLength(2));

  for (const status of [503, 302, undefined]) {
    const { refused } = receiver;
    receiver.answer = () => status;
    expect((await call(gateway)).body.effect).toBe('pass');
    await eventually(() => expect(receiver.refused).toBeGreaterThan(refused));
  }
  const metrics = await gateway.metrics();
  expect(metrics).toMatch(/hookgate_audit_forward_failures_total [1-9]/);
  expect(metrics).toContain('hookgate_audit_forward_lag_records 3');
  await gateway.stop('SIGKILL');

  receiver.answer = () => 200;
  gateway = await startGateway({ machine });
  await call(gateway);
  const records = await gateway.records();
  await gateway.stop();
  expect(receiver.records()).toEqual(records);
  expect(receiver.accepted[0].headers).toMatchObject({
    authorization: 'Bearer abc',
    'content-type': 'application/x-ndjson',
  });
});

test('OTLP carries each exact record, in smaller requests when the receiver asks for them', async () => {
  const receiver = await startReceiver();
  const logRecords = (body) => JSON.parse(body).resourceLogs[0].scopeLogs[0].logRecords;
  receiver.answer = (body) => (logRecords(body).length > 3 ? 413 : 200);
  const machine = configured({ forward: { url: receiver.url, format: 'otlp' } });
  await (await scratchAudit(numbered(9), machine)).log.close();
  const gateway = await startGateway({ machine });

  const received = () => receiver.accepted.flatMap(({ body }) => logRecords(body));
  await eventually(() => expect(received()).toHaveLength(10));
  const { stdout } = await gateway.hookgate('audit', 'export');
  expect(
    received()
      .map(({ body }) => `${body.stringValue}\n`)
      .join(''),
  ).toBe(stdout);
  const [{ id, time }] = parseLines(stdout);
  expect(received()[0].timeUnixNano).toBe(String(BigInt(Date.parse(time)) * 1_000_000n));
  expect(received()[0].attributes).toContainEqual({ key: 'log.record.uid', value: { stringValue: id } });
});

test('retention is off by default, and spares what has not been forwarded', async () => {
  const receiver = await startReceiver();
  receiver.answer = () => 503;
  const firstSeqWith = async (audit, settled) => {
    const machine = configured(audit);
    await (
      await scratchAudit(
        numbered(3, () => ({ time: '2020-01-01T00:00:00.000Z' })),
        machine,
      )
    ).log.close();
    const gateway = await startGateway({ machine });
    await eventually(() => settled(gateway));
    await gateway.stop();
    return parseLines((await gateway.hookgate('audit', 'export')).stdout)[0].seq;
  };
  const pruned = async (gateway) => expect(await gateway.records('event=audit.pruned')).toHaveLength(1);
  expect(await firstSeqWith({ retentionDays: 30 }, pruned)).toBe(4);
  expect(await firstSeqWith({}, call)).toBe(1);
  expect(await firstSeqWith({ retentionDays: 30, forward: { url: receiver.url } }, call)).toBe(1);
});

test('a mistake in the settings names its key and not its value', async () => {
  const { code, stderr } = await configured({ forward: { url: 'https://me:hunter2@127.0.0.1/' } }).hookgate(
    'serve',
    '--port',
    '0',
  );
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/audit.forward.url: put credentials in `headers`/),
  ]);
  expect(stderr).not.toContain('hunter2');
});
