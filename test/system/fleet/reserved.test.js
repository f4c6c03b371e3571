import { expect, test } from 'vitest';
import { PATHS } from '../../../src/fleet/protocol.js';
import { startGateway } from '../../support/gateway.js';
import { FORBIDDEN, publisherFor, startProxy } from './sidecars.js';
import { eventually, startHub, usePostgres } from './support.js';

const postgres = usePostgres();

/** A sidecar behind a proxy to two replicas, in a fleet that reserves the approval of `FORBIDDEN`. */
async function startFleet() {
  const database = await postgres.createDatabase();
  const [hub, replica] = await Promise.all([startHub(database), startHub(database)]);
  await (await publisherFor(hub)).publish('reserving');
  const proxy = await startProxy([hub.url, replica.url]);
  const gateway = await startGateway({
    env: { HOOKGATE_HUB_URL: proxy.url, HOOKGATE_INVITE: await hub.invite() },
  });
  async function call(command = FORBIDDEN) {
    const asked = { tool: 'shell', args: { command }, cwd: gateway.project, taskId: 'task', canPrompt: true };
    return (await gateway.post('/v1/calls/before', asked)).body;
  }
  return { hub, proxy, gateway, call };
}

test("only the hub's administrator gives a reserved approval, and it is good for one call", async () => {
  const { hub, proxy, gateway, call } = await startFleet();
  const refused = await call();
  expect(refused).toMatchObject({
    effect: 'deny',
    message: expect.stringContaining('only an administrator'),
  });
  const { id } = refused.approval;
  const approve = `/v1/approvals/${id}/approve`;
  const [viewer, stranger] = [
    await hub.ok('/v1/fleet/tokens', { name: 'auditor' }),
    await hub.enrol('other'),
  ];
  const attempts = [
    await gateway.post(approve, {}, { role: 'admin' }),
    await hub.send(approve, {}, viewer.token),
    await hub.send(approve, {}, stranger.token),
  ];
  expect(attempts.map(({ status }) => status)).toEqual([403, 403, 401]);

  await hub.ok(approve, {});
  expect((await hub.send(PATHS.useApproval.replace(':id', id), {}, stranger.token)).status).toBe(404);
  expect(await hub.ok(PATHS.approvals, undefined, stranger.token)).toEqual({ approvals: [] });
  expect((await call(`${FORBIDDEN} --more`)).effect).toBe('deny');
  proxy.mode = 'fail';
  expect(await call()).toMatchObject({
    effect: 'deny',
    message: expect.stringContaining('could not be asked'),
  });
  proxy.mode = undefined;

  const retries = await Promise.all(Array.from({ length: 6 }, () => call()));
  expect(retries.filter(({ effect }) => effect !== 'deny')).toMatchObject([
    { approval: { granted: true, id } },
  ]);
  const approved = [{ details: { approvalId: id, by: 'admin' } }];
  expect((await hub.ok('/v1/audit?event=fleet.approval_approved')).records).toMatchObject(approved);
  expect(await gateway.records('event=approval.approved')).toMatchObject(approved);
});

test('a call is held while an administrator watches, and a revoked grant ends at once', async () => {
  const { hub, call } = await startFleet();
  const awkward = `${FORBIDDEN} '\0 \ud800'`;
  const held = () =>
    eventually(async () => {
      const { approvals } = await hub.ok('/v1/approvals?wait=0.1');
      expect(approvals).toMatchObject([{ waiting: true }]);
      return approvals[0];
    });
  await hub.ok('/v1/approvals?wait=0.1');
  const [reply, { id }] = [call(awkward), await held()];
  await hub.ok(`/v1/approvals/${id}/approve`, { scope: 'session' });
  expect([(await reply).effect, (await call(awkward)).effect]).toEqual(['pass', 'pass']);

  await hub.ok(`/v1/approvals/${id}/revoke`, {});
  await hub.ok('/v1/approvals?wait=0.1');
  const [again, next] = [call(awkward), await held()];
  await hub.ok(`/v1/approvals/${next.id}/reject`, { note: 'Not today' });
  expect(await again).toMatchObject({ effect: 'deny', message: expect.stringContaining('Not today') });
});
