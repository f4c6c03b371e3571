import { expect, test, vi } from 'vitest';
import { FleetPolicy } from '../../../src/fleet/policy/index.js';
import { newPolicyKey } from '../../../src/fleet/policy/keys.js';
import { promotion, rollback, verifiedHistory } from '../../../src/fleet/policy/publish.js';
import { signBundle } from '../../../src/fleet/policy/signatures.js';
import { RELEASE_FILE } from '../../../src/fleet/policy/store.js';
import { digestOf } from '../../../src/fleet/protocol.js';
import { writeEnrolment } from '../../../src/fleet/sidecar/enrolment.js';
import { packFiles, unpackFiles } from '../../../src/policy/bundle.js';
import { StateDirectory } from '../../../src/state/directory.js';
import { scratchDirectory } from '../../support/scratch.js';
import { serveForTest } from '../../support/server.js';
import { enrolmentAt, KEY, NO_ACME, releaseOf } from './support.js';

/** A machine that enrols with a hub which serves whatever is in `hub.offer`: a release, a status or nothing. */
async function enrolled(offer) {
  const hub = { offer, statuses: [] };
  const { url } = await serveForTest((request, response) => {
    const body = JSON.stringify(hub.offer ?? '');
    const etag = `"${digestOf(body)}"`;
    const status = hub.offer?.note
      ? request.headers['if-none-match'] === etag
        ? 304
        : 200
      : (hub.offer ?? 204);
    hub.statuses.push(status);
    response.writeHead(status, { etag }).end(status === 200 ? body : undefined);
  });
  const state = new StateDirectory(scratchDirectory());
  const report = { changed: vi.fn(), refused: vi.fn(), polled: vi.fn() };
  const fleet = await FleetPolicy.open(state, report);
  const enrolment = enrolmentAt(url);
  writeEnrolment(state, enrolment);
  return {
    hub,
    state,
    report,
    fleet,
    enrolment,
    poll: (changes) => fleet.poll({ ...enrolment, ...changes }),
  };
}

const edited = (name, edit) => async (archive) => {
  const files = await unpackFiles(archive);
  return packFiles([...files.set(name, edit(files.get(name).toString()))]);
};

test('a release is fetched once, outlasts a restart, and cannot be withdrawn by the hub', async () => {
  const { hub, state, report, fleet, poll } = await enrolled(await releaseOf(NO_ACME));
  await poll();
  await poll();
  hub.offer = undefined;
  await poll();
  hub.offer = 503;
  await expect(poll()).rejects.toThrow('answered 503');
  expect(hub.statuses).toEqual([200, 304, 204, 503]);
  expect(report.changed).toHaveBeenCalledTimes(1);
  for (const each of [fleet, await FleetPolicy.open(state)]) {
    expect(each.current.catalog).toHaveProperty('no_acme');
    expect(each.status()).toEqual({ release: { serial: 1, revision: each.current.revision } });
  }
  await fleet.poll(undefined);
  expect(fleet.current).toBeUndefined();
});

test.each([
  ['signature', () => releaseOf('', { serial: 3, key: newPolicyKey() })],
  ['signature', () => releaseOf('', { serial: 3, pack: (plain) => plain })],
  ['signature', () => releaseOf('', { serial: 3, pack: (plain) => signBundle(plain, newPolicyKey()) })],
  ['signature', () => ({ note: 'e30.e30.', bundle: '' })],
  [
    'altered',
    async () => ({ ...(await releaseOf(NO_ACME, { serial: 3 })), bundle: (await releaseOf('')).bundle }),
  ],
  ['older', () => releaseOf('', { serial: 1 })],
  ['older', () => releaseOf('', { serial: 2 })],
  ['other_fleet', () => releaseOf('', { serial: 3, fleetId: 'fleet-2' })],
  ['wrong_ring', () => releaseOf('', { serial: 3, ring: 'canary' })],
  [
    'load',
    () =>
      releaseOf('', {
        serial: 3,
        pack: async (plain) => signBundle(await edited('policy.wasm', () => 'x')(plain), KEY),
      }),
  ],
])('%# is refused as %s, once, and the last good release stays', async (kind, bad) => {
  const { hub, state, report, fleet, poll } = await enrolled(await releaseOf(NO_ACME, { serial: 2 }));
  await poll();
  hub.offer = await bad();
  await poll();
  await poll();
  expect(report.refused.mock.calls.map(([refusal]) => refusal.kind)).toEqual([kind]);
  expect(fleet.status()).toMatchObject({ release: { serial: 2 }, refusal: { reason: expect.any(String) } });
  expect((await FleetPolicy.open(state)).current.catalog).toHaveProperty('no_acme');

  hub.offer = await releaseOf('', { serial: 4 });
  await poll();
  expect(fleet.status()).toEqual({ release: { serial: 4, revision: fleet.current.revision } });
});

test('a canary release is taken once the machine learns that it is a canary', async () => {
  const { fleet, poll } = await enrolled(await releaseOf('', { ring: 'canary' }));
  await poll();
  expect(fleet.obstacle).toBeDefined();
  await poll({ ring: 'canary' });
  expect([fleet.obstacle, fleet.status().release.serial]).toEqual([undefined, 1]);
});

test('a release whose activation cannot be recorded waits for the next round', async () => {
  const { report, fleet, poll } = await enrolled(await releaseOf(''));
  report.changed.mockRejectedValueOnce(new Error('disk full'));
  await expect(poll()).rejects.toThrow('disk full');
  expect(fleet.current).toBeUndefined();
  await poll();
  expect(fleet.status().release.serial).toBe(1);
});

test.each([
  ['removed', (state) => state.remove(RELEASE_FILE)],
  ['emptied', (state) => state.write(RELEASE_FILE, '')],
  ['altered', (state) => state.write(RELEASE_FILE, state.read(RELEASE_FILE).replace('"H4sI', '"H4sJ'))],
])('a stored release that was %s is an obstacle until it is written again', async (_name, damage) => {
  const { state, poll, enrolment } = await enrolled(await releaseOf(NO_ACME));
  await poll();
  damage(state);
  await poll();
  expect((await FleetPolicy.open(state)).obstacle).toBeUndefined();

  damage(state);
  const restarted = await FleetPolicy.open(state);
  expect(restarted.obstacle).toContain(RELEASE_FILE);
  await restarted.poll(enrolment);
  expect([restarted.obstacle, restarted.status().release.serial]).toEqual([undefined, 1]);
});

test('neither a fleet without a release nor an audit-only machine is an obstacle', async () => {
  const { hub, state, fleet, poll } = await enrolled();
  await poll({ policyKey: undefined });
  expect([fleet.obstacle, hub.statuses]).toEqual([undefined, []]);
  await poll();
  expect([fleet.obstacle, (await FleetPolicy.open(state)).obstacle]).toEqual([undefined, undefined]);
});

test('each rollback goes further back, and never to a release that was withdrawn or only tried', () => {
  const history = [];
  const add = (draft) => history.unshift({ serial: history.length + 1, ...draft }) && draft;
  for (const revision of ['a', 'b', 'bad']) add({ ring: 'all', revision });
  expect(add(rollback(history)).revision).toBe('b');
  add({ ring: 'canary', revision: 'tried' });
  add({ ring: 'canary', revision: 'c' });
  expect(() => promotion(history, 5)).toThrow('no longer run release 5');
  expect(add(promotion(history))).toMatchObject({ ring: 'all', revision: 'c' });
  expect(() => promotion(history)).toThrow('already');
  expect([add(rollback(history)).revision, add(rollback(history)).revision]).toEqual(['b', 'a']);
  expect(() => rollback(history)).toThrow('no earlier policy');
});

test("only what the notes say is signed again, whatever the hub's list says", async () => {
  const listed = async (terms) => ({
    fleetId: 'fleet-1',
    releases: [{ serial: 9, digest: 'other', note: (await releaseOf('', terms)).note }],
  });
  const [note] = await verifiedHistory(await listed(), KEY);
  expect(note).toMatchObject({ serial: 1, digest: expect.stringMatching(/^[0-9a-f]{64}$/) });
  for (const terms of [{ key: newPolicyKey() }, { fleetId: 'fleet-2' }])
    await expect(verifiedHistory(await listed(terms), KEY)).rejects.toThrow('not genuine');
});
