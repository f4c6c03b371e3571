import { expect, test } from 'vitest';
import { gatewayWith } from '../hosts/dsh/harness.js';
import { startGateway } from '../support/gateway.js';

const MINE = 'm'.repeat(43);
const THEIRS = 't'.repeat(43);

const submit = (gateway, command, more, stage = 'before') =>
  gateway.post(`/v1/calls/${stage}`, { tool: 'shell', args: { command }, taskId: 'one', ...more });
const read = async (gateway, query) =>
  (await gateway.post('/v1/calls/records', { taskId: 'one', readKey: MINE, ...query })).body;

test("the agent token and a session's id open nothing without the key that its calls came with", async () => {
  const gateway = await gatewayWith();
  await submit(gateway, 'ls theirs-1', { readKey: THEIRS });
  await submit(gateway, 'ls theirs-2', { readKey: THEIRS });
  await submit(gateway, 'ls keyless');
  await submit(gateway, 'ls other-session', { readKey: MINE, taskId: 'two' });

  expect(await read(gateway, { limit: 1, text: 'theirs' })).toEqual({ records: [] });
  // Joining the session gains nothing either.
  await submit(gateway, 'ls mine', { readKey: MINE });
  expect(await read(gateway, { limit: 1 })).toEqual({
    records: [expect.objectContaining({ subject: 'ls mine' })],
  });

  const all = await gateway.records();
  expect(JSON.stringify(all)).not.toContain(THEIRS);
  const { readKeyDigest } = all.find(({ subject }) => subject === 'ls theirs-1');
  expect(await read(gateway, { readKey: readKeyDigest })).toEqual({ records: [] });
  for (const readKey of [undefined, '', 'short'])
    expect(await read(gateway, { readKey })).toMatchObject({ code: 'invalid_request' });
  expect(
    (await gateway.post('/v1/calls/records', { taskId: 'one', readKey: MINE }, { role: null })).status,
  ).toBe(401);
});

test('results, policy input and rules that only monitor can be neither read nor searched for', async () => {
  const gateway = await gatewayWith();
  await submit(gateway, 'touch watched', { readKey: MINE });
  await submit(gateway, 'touch watched', { readKey: MINE, result: 'private output' }, 'after');
  const { records } = await read(gateway);

  expect(JSON.stringify(await gateway.records())).toMatch(/Only watched.*private output/);
  expect(records).toHaveLength(2);
  expect(JSON.stringify(records)).not.toMatch(/Only watched|private output|input|seq|user/);
  for (const query of [{ text: 'private' }, { text: 'Only watched' }, { rule: 'watched' }])
    expect(await read(gateway, query)).toEqual({ records: [] });
});

test('pages cover a long session once, in either order, after a restart too', async () => {
  const first = await gatewayWith();
  await Promise.all(
    Array.from({ length: 600 }, (_, n) => submit(first, `ls ${n}`, { readKey: n % 2 ? MINE : THEIRS })),
  );
  const mine = (await first.records())
    .filter(({ subject }) => /^ls \d*[13579]$/.test(subject))
    .map(({ id }) => id);
  await first.stop();
  const gateway = await startGateway({ machine: first.machine });

  async function ids(order, cursor) {
    const { records, nextCursor } = await read(gateway, { order, cursor, limit: 150 });
    return [...records.map(({ id }) => id), ...(nextCursor ? await ids(order, nextCursor) : [])];
  }
  expect(mine).toHaveLength(300);
  expect(await ids('oldest')).toEqual(mine);
  expect(await ids('newest')).toEqual(mine.toReversed());
});
