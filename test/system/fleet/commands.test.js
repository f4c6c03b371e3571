import { expect, test } from 'vitest';
import { PATHS } from '../../../src/fleet/protocol.js';
import { scratchMachine } from '../../support/cli.js';
import { startGateway } from '../../support/gateway.js';
import { startHub, usePostgres } from './support.js';

const postgres = usePostgres();
const refusal = (cause) => ({ code: 2, stderr: expect.stringContaining(cause) });

test('a mistake with the fleet is told its cause and the way on', async () => {
  const [hub, gateway] = [await startHub(await postgres.createDatabase()), await startGateway()];
  const { token: invite } = await hub.ok('/v1/fleet/invites', {});
  const newcomer = scratchMachine({ env: { HOOKGATE_HUB_TOKEN: gateway.token('admin') } });
  for (const [cause, ...args] of [
    ['hookgate hub --database URL', 'hub', 'invite'],
    ['There are: invite,', 'hub', 'machine'],
    ['as --database URL', 'hub', hub.database],
    ['HOOKGATE_HUB_TOKEN is unknown', 'hub', 'machines', '--hub', hub.url],
    ["not a hub's address", 'hub', 'machines', '--hub', gateway.url],
    ["not a hub's address", 'enroll', `${hub.url}/console`, invite],
    ['address comes first', 'enroll', invite, hub.url],
    ['put --hub last', 'policy', 'replay', '--hub', 'policy'],
  ])
    expect(await newcomer.hookgate(...args)).toMatchObject(refusal(cause));
});

test('a machine is found by its name, unless several have it', async () => {
  const hub = await startHub(await postgres.createDatabase());
  const [, twin, only] = [await hub.enrol('twin'), await hub.enrol('twin'), await hub.enrol('only')];
  const { hookgate } = hub.account;
  expect(await hookgate('hub', 'revoke', 'twin')).toMatchObject(refusal('2 machines are named twin'));
  expect(await hookgate('hub', 'revoke', 'other')).toMatchObject(refusal('hookgate hub machines'));
  await hookgate('hub', 'revoke', twin.id);
  await hookgate('hub', 'move', 'only', 'canary');
  const { machines } = await hub.ok(PATHS.fleet);
  expect(machines.filter(({ status }) => status === 'revoked')).toMatchObject([{ id: twin.id }]);
  expect(machines.filter(({ ring }) => ring === 'canary')).toMatchObject([{ id: only.id }]);

  const { coverage } = JSON.parse((await hookgate('report', '--since', '1h', '--json')).stdout);
  expect(new Set(coverage.items.map(({ machine }) => machine)).size).toBe(3);
});

test('a machine that left is marked, and is a gap in the report, until it is revoked', async () => {
  const [hub, machine] = [await startHub(await postgres.createDatabase()), scratchMachine()];
  await machine.hookgate('enroll', hub.url, (await hub.ok('/v1/fleet/invites', {})).token);
  await machine.hookgate('unenroll');
  const { gaps } = JSON.parse((await hub.account.hookgate('report', '--since', '1h', '--json')).stdout);
  expect(gaps.machines.items[0].now.marks).toContain('left');
  expect(gaps.other.items).toMatchObject([{ what: 'sidecar.left' }]);
  await hub.account.hookgate('hub', 'revoke', gaps.machines.items[0].machineId);
  expect((await hub.ok(PATHS.fleet)).machines).toMatchObject([{ marks: [] }]);
});

test("a flag comes before the environment, and a gateway's own audit before a hub that no flag names", async () => {
  const [hub, gateway] = [await startHub(await postgres.createDatabase()), await startGateway()];
  const sourceOf = async (env, ...args) =>
    JSON.parse((await scratchMachine({ env }).hookgate('report', '--since', '1h', '--json', ...args)).stdout)
      .source.kind;
  const byAddress = { HOOKGATE_HUB_URL: hub.url, HOOKGATE_HUB_TOKEN: hub.token };
  expect(await sourceOf({ HOOKGATE_DATABASE_URL: hub.database })).toBe('hub');
  expect(await sourceOf(byAddress)).toBe('hub');
  expect(await sourceOf(byAddress, '--state-dir', gateway.state)).toBe('gateway');
  expect(await sourceOf(byAddress, '--state-dir', gateway.state, '--hub')).toBe('hub');
  expect(await sourceOf({ HOOKGATE_HUB_URL: gateway.url }, '--database', hub.database)).toBe('hub');
});
