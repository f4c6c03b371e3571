import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, vi } from 'vitest';

// These tests start many gateways, and wait out real deadlines.
vi.setConfig({ testTimeout: 180_000 });

export const eventually = (check) => vi.waitFor(check, { timeout: 25_000, interval: 50 });

export const shell = (command, fields) => ({ tool: 'shell', args: { command }, ...fields });

/** The reply to `/v1/calls/before`. */
export const verdict = async (gateway, command = 'ls', fields = {}) =>
  (await gateway.post('/v1/calls/before', shell(command, { cwd: gateway.project, ...fields }))).body;

export const refusal = (cause) => ({ effect: 'deny', message: expect.stringMatching(cause) });

export const sha256Of = (path) => createHash('sha256').update(readFileSync(path)).digest('hex');

export async function expectIntact({ hookgate }) {
  expect(await hookgate('audit', 'verify')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('intact'),
  });
}

/** Without a call to prompt it, the gateway turns ready and records the outage. Gives that record's details. */
export async function expectResumed(gateway) {
  await eventually(async () => expect((await gateway.get('/readyz')).status).toBe(200));
  await eventually(async () => expect(await gateway.records('event=audit.resumed')).not.toEqual([]));
  expect((await verdict(gateway)).effect).toBe('pass');
  await expectIntact(gateway);
  return (await gateway.records('event=audit.resumed')).at(-1).details;
}
