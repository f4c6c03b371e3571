import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { auditFilterSchema, openAuditReader } from '../../src/audit/index.js';
import { expectPlainScan, SAMPLE } from './search-suite.js';
import { decision, numbered, scratchAudit, tamper } from './support.js';

test('paging through any filter gives what a plain scan gives, across a restart', async () => {
  const first = await scratchAudit(SAMPLE.slice(0, 1500));
  await first.log.close();
  const { state, log } = await scratchAudit(SAMPLE.slice(1500), first.machine);
  await log.close();
  expect(tamper(state, (db) => db.prepare('SELECT DISTINCT segment FROM search_index').all())).toHaveLength(
    3,
  );

  const reader = await openAuditReader(state);
  await expectPlainScan((query) => reader.query(query));
  await reader.close();
});

test('large records among small ones are all found, in either order, and counted', async () => {
  const { log } = await scratchAudit(
    numbered(300, (seq) => (seq % 64 < 2 ? { message: 'x'.repeat(200_000) } : {})),
  );
  const seqsOf = async (order) =>
    (await log.query({ order, limit: 1000, text: 'echo' })).records.map(({ seq }) => seq);
  const all = Array.from({ length: 300 }, (_, index) => index + 1);
  expect(await seqsOf('oldest')).toEqual(all);
  expect(await seqsOf('newest')).toEqual(all.toReversed());
  const { verdicts } = await log.summary({ start: Date.now() - 3_600_000, width: 7_200_000, count: 1 });
  expect(verdicts.pass).toEqual([300]);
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
