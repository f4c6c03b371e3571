import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { auditFilterSchema, openAuditReader } from '../../src/audit/index.js';
import { decision, numbered, scratchAudit, tamper } from './support.js';

const oneOf = (...values) => fc.constantFrom(...values);
const USERS = oneOf('ann', 'anna', 'Zoë', '@@');
const TIMES = fc.integer({ min: 0, max: 99 }).map((day) => new Date(Date.UTC(2026, 0, day)).toISOString());

const records = fc.record({
  user: USERS,
  effect: oneOf('pass', 'pass', 'deny'),
  tool: oneOf('shell', 'read'),
  hostTool: oneOf('Bash', 'Read'),
  subject: fc.nat(3000).map((number) => `Échö ${number}\n100%_done`),
  findings: fc.array(fc.record({ rule: oneOf('a', 'ab'), effect: oneOf('ask'), reason: oneOf('') }), {
    maxLength: 2,
  }),
  input: fc.record({
    files: fc.array(fc.record({ path: oneOf('/etc/hosts', '/etcetera', '/w/etc/x', '/w/.env') }), {
      maxLength: 1,
    }),
    network: fc.array(fc.record({ host: oneOf('a.example', 'b.a.example', 'ba.example') }), { maxLength: 1 }),
  }),
});

const filters = fc.record(
  {
    user: fc.oneof(USERS, fc.tuple(USERS, USERS)),
    effect: oneOf('deny', 'pass'),
    tool: oneOf('shell', 'Read'),
    rule: oneOf('a', 'ab'),
    path: oneOf('/etc', '/etc/', 'etc', '.env', '/'),
    networkHost: oneOf('a.example', 'B.a.example'),
    text: fc.oneof(
      fc.nat(300).map((number) => `éCHÖ ${number}`),
      oneOf('%_', '@', '7\n1'),
    ),
    since: TIMES,
    until: TIMES,
  },
  { requiredKeys: [] },
);

const PLAIN = {
  user: (record, users) => [users].flat().includes(record.user),
  effect: (record, effect) => record.effect === effect,
  tool: (record, tool) => record.tool === tool || record.hostTool === tool,
  rule: (record, rule) => record.findings.some((finding) => finding.rule === rule),
  path: (record, wanted) =>
    record.input.files.some(({ path }) =>
      wanted.startsWith('/')
        ? `${path}/`.startsWith(wanted.replace(/\/?$/, '/'))
        : path.split('/').includes(wanted),
    ),
  networkHost: (record, wanted) =>
    record.input.network.some(({ host }) => `.${host}`.endsWith(`.${wanted.toLowerCase()}`)),
  text: (record, text) =>
    [record.subject, record.user].some((own) => own.toLowerCase().includes(text.toLowerCase())),
  since: (record, time) => record.time >= time,
  until: (record, time) => record.time < time,
};

test('paging through any filter gives what a plain scan gives, across a restart', async () => {
  const all = fc.sample(records, { seed: 1, numRuns: 3300 }).map((fields, index) => {
    const time = new Date(Date.UTC(2026, 0, index === 1500 ? 1 : index / 33)).toISOString();
    return decision({ ...fields, time });
  });
  const first = await scratchAudit(all.slice(0, 1500));
  await first.log.close();
  const { state, log } = await scratchAudit(all.slice(1500), first.machine);
  await log.close();
  expect(tamper(state, (db) => db.prepare('SELECT DISTINCT segment FROM search_index').all())).toHaveLength(
    3,
  );

  const reader = await openAuditReader(state);
  const few = fc
    .tuple(filters, fc.nat(8), fc.nat(3))
    .map(([filter, from, count]) => Object.fromEntries(Object.entries(filter).slice(from).slice(0, count)));
  await fc.assert(
    fc.asyncProperty(fc.oneof(few, few, filters), oneOf('newest', 'oldest'), async (filter, order) => {
      const found = [];
      let cursor;
      do {
        const page = await reader.query({ ...filter, order, cursor, limit: 700 });
        found.push(...page.records.map(({ seq }) => seq));
        cursor = page.nextCursor;
      } while (cursor);
      const matches = (record) =>
        Object.entries(filter).every(([name, wanted]) => PLAIN[name](record, wanted));
      const expected = all.flatMap((record, index) => (matches(record) ? index + 1 : []));
      expect(found).toEqual(order === 'oldest' ? expected : expected.toReversed());
    }),
    { seed: 1, numRuns: 60 },
  );
  await reader.close();
});

test('the last page has no cursor, even when it is full', async () => {
  const { log } = await scratchAudit(numbered(4));
  const { nextCursor } = await log.query({ limit: 2 });
  expect(await log.query({ limit: 2, cursor: nextCursor })).toEqual({
    records: [expect.objectContaining({ seq: 2 }), expect.objectContaining({ seq: 1 })],
  });
});

test.each([
  ['2027-01-31', '2027-01-31T00:00:00.000Z'],
  ['2027-01-31 09:30', '2027-01-31T09:30:00.000Z'],
  ['2027-01-31T09:30+02:00', '2027-01-31T07:30:00.000Z'],
  ['2027-01-31T09:30:01.5Z', '2027-01-31T09:30:01.500Z'],
  ['2027-02-30', undefined],
  ['yesterday', undefined],
  ['2', undefined],
])('the time %s is %s', (since, expected) => {
  expect(auditFilterSchema.safeParse({ since }).data?.since).toBe(expected);
});

test('an age counts back from now', () => {
  const { since } = auditFilterSchema.parse({ since: '2h' });
  expect((Date.now() - Date.parse(since)) / 3_600_000).toBeCloseTo(2, 2);
});

test('closing flushes, and nothing is accepted afterwards', async () => {
  const { log, hookgate } = await scratchAudit();
  const pending = numbered(3).map((record) => log.append(record));
  await Promise.all([log.close(), ...pending]);
  await expect(log.append(decision())).rejects.toThrow('closed');
  expect((await hookgate('verify')).stdout).toContain('intact: 3 records');
});

test('a failed write is refused, leaves no gap, and is got over', async () => {
  const { log, state, hookgate } = await scratchAudit(numbered(1));
  tamper(state, "CREATE TRIGGER full BEFORE UPDATE ON log BEGIN SELECT raise(ABORT, 'disk is full'); END");
  await expect(log.append(decision())).rejects.toThrow(/cannot be written: .*disk is full/);
  expect(log.obstacle).toMatch('disk is full');
  tamper(state, 'DROP TRIGGER full');
  await log.append(decision());
  expect(log.obstacle).toBeUndefined();
  expect((await hookgate('verify')).stdout).toContain('intact: 2 records');
});

test('a database that was deleted takes no more records', async () => {
  const { log, state } = await scratchAudit(numbered(1));
  rmSync(state.file('audit.db'));
  await expect(log.append(decision())).rejects.toThrow('removed or replaced');
});

test('a database of a newer release is left alone', async () => {
  const { log, state, machine } = await scratchAudit();
  await log.close();
  tamper(state, 'PRAGMA user_version = 99');
  await expect(scratchAudit([], machine)).rejects.toThrow('newer Hookgate');
});
