import { expect, test } from 'vitest';
import { keepHostReport } from '../../src/fleet/sidecar/host-reports.js';
import { HostWatch } from '../../src/fleet/sidecar/host-watch.js';
import { decision, scratchAudit } from '../audit/support.js';

async function watched() {
  const { state, log, append } = await scratchAudit();
  const settings = { installed: false, connected: false };
  const host = {
    name: 'codex',
    isInstalled: () => settings.installed,
    isConnected: () => settings.connected,
  };
  const watch = new HostWatch(state, log, [host], '/home/own');
  return {
    settings,
    call: (name, time = new Date(Date.now() + 5).toISOString()) => append([decision({ host: name, time })]),
    report: (home, status) =>
      keepHostReport(state, { source: 'doctor', home, hosts: [{ name: 'codex', status, problems: [] }] }),
    states: async () =>
      (await watch.states()).map(({ name, status, source }) => `${name} ${status} ${source}`),
  };
}

test("in the developer's own account, the settings show at once that a hook was taken out", async () => {
  const { settings, report, call, states } = await watched();
  expect(await states()).toEqual([]);
  settings.installed = true;
  expect(await states()).toEqual(['codex not-connected settings']);
  settings.connected = true;
  expect(await states()).toEqual(['codex enforcing settings']);
  report('/home/own', 'failing');
  await call('codex');
  expect(await states()).toEqual(['codex failing doctor']);
  report('/home/own', 'enforcing');
  expect(await states()).toEqual(['codex enforcing doctor']);
  settings.connected = false;
  expect(await states()).toEqual(['codex not-connected settings']);
});

test('under a user of its own, it goes by the worst report, and else by recent calls', async () => {
  const { report, call, states } = await watched();
  await call('retired', '2020-01-01T00:00:00.000Z');
  await call('codex');
  await call('in-house');
  expect(await states()).toEqual(['codex enforcing calls', 'in-house enforcing calls']);
  report('/home/a', 'enforcing');
  report('/home/b', 'failing');
  expect(await states()).toContain('codex failing doctor');
  report('/home/b', 'enforcing');
  expect(await states()).toContain('codex enforcing doctor');
});
