import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { describeCall, digestOf } from '../../../plugins/approvals/call.js';
import { ApprovalQueue, MAX_PENDING_PER_SESSION } from '../../../plugins/approvals/queue.js';
import { ApprovalStore } from '../../../plugins/approvals/store.js';
import { createRedactor } from '../../../src/secrets/index.js';
import { StateDirectory } from '../../../src/state/directory.js';
import { CALLER } from '../../support/runtime.js';
import { scratchDirectory } from '../../support/scratch.js';

const MINUTE = 60_000;
const ADMIN = { by: 'dev', via: 'admin.token' };

const settlementOf = (action, args) => ({
  hook: 'tool.execute.before',
  input: { tool: action.tool },
  context: { ...CALLER, action, args, findings: [{ rule: 'r', effect: 'ask', reason: 'why' }] },
});
const describeShell = (command = 'true') =>
  describeCall(settlementOf({ tool: 'shell', command }, { command }), createRedactor('key'));

function openQueue(files) {
  const unreadable = [];
  const record = vi.fn(async () => {});
  const store = new ApprovalStore(new StateDirectory(scratchDirectory(files)), (file) =>
    unreadable.push(file),
  );
  const queue = new ApprovalQueue(store, record);
  const ask = (digest, session = 's') => queue.request(digest, session, describeShell);
  return { queue, record, ask, unreadable };
}

afterEach(() => vi.useRealTimers());

test('requests and grants lapse, and that is recorded', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { queue, record, ask } = openQueue();
  const [once, session, ignored] = [await ask('once'), await ask('session'), await ask('ignored')];
  await queue.decide(once.id, 'approve', ADMIN);
  await queue.decide(session.id, 'approve', { ...ADMIN, scope: 'session' });

  vi.setSystemTime(Date.now() + 15 * MINUTE);
  expect([queue.takeGrant('once'), queue.takeGrant('session')]).toEqual([undefined, session.id]);
  vi.setSystemTime(Date.now() + 12 * 60 * MINUTE);
  expect(queue.takeGrant('session')).toBeUndefined();
  await expect(queue.decide(ignored.id, 'approve', ADMIN)).rejects.toThrow('it is expired');
  await queue.sweep();
  await queue.sweep();
  expect(record.mock.calls.filter(([event]) => event === 'expired')).toHaveLength(3);
});

test('one session cannot fill the queue for the others', async () => {
  const { ask } = openQueue();
  for (let index = 0; index < MAX_PENDING_PER_SESSION; index++) await ask(`call ${index}`);
  expect(await ask('one more')).toBeUndefined();
  expect(await ask('call 0')).toMatchObject({ status: 'pending' });
  expect(await ask('one more', 'another session')).toMatchObject({ status: 'pending' });
});

test('what cannot be recorded does not happen', async () => {
  const { queue, record, ask } = openQueue();
  const { id } = await ask('call');
  record.mockRejectedValue(new Error('disk full'));
  await expect(queue.decide(id, 'approve', ADMIN)).rejects.toThrow('disk full');
  await expect(ask('other')).rejects.toThrow('disk full');
  expect(queue.takeGrant('call')).toBeUndefined();
  expect(queue.list('all').approvals).toMatchObject([{ id, status: 'pending' }]);
});

test('of two people who decide at once, one does', async () => {
  const { queue, ask } = openQueue();
  const { id } = await ask('call');
  const results = await Promise.allSettled([
    queue.decide(id, 'reject', ADMIN),
    queue.decide(id, 'approve', ADMIN),
  ]);
  expect(results).toMatchObject([{ value: { status: 'rejected' } }, { reason: { code: 'conflict' } }]);
});

test('a hold ends undecided when its time is up', async () => {
  const { queue, ask } = openQueue();
  expect(await queue.hold((await ask('call')).id, 10)).toMatchObject({ status: 'pending' });
});

test('a damaged file is reported and left out', () => {
  const { queue, unreadable } = openQueue({ 'approvals/a.json': '{"v":1,' });
  expect([queue.list('all').approvals, unreadable]).toEqual([[], [expect.stringContaining('a.json')]]);
});

test('a call that cannot be shown whole says so', () => {
  expect(describeShell('x '.repeat(50_000)).warnings).toEqual([]);
  expect(describeShell('x '.repeat(50_001)).warnings).toEqual([expect.stringContaining('too large')]);
});

test('a secret is not shown where it recurs', () => {
  const secret = 'Ab3dE9fGh1jK2mN4z';
  expect(JSON.stringify(describeShell(`TOKEN=${secret}; deploy ${secret}`))).not.toContain(secret);
});

test('every argument of an MCP tool counts, and their order does not', () => {
  const digest = (args) => digestOf(settlementOf({ tool: 'mcp', server: 's', name: 'n', args }, args), 'key');
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.string(), (args, description) => {
      expect(digest(Object.fromEntries(Object.entries(args).reverse()))).toBe(digest(args));
      expect(digest({ ...args, description })).not.toBe(digest({ ...args, description: `${description}!` }));
    }),
    { seed: 7 },
  );
});
