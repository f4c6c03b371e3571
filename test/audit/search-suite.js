// What a search must do on any database: a gateway's SQLite, and a hub's PostgreSQL.
import fc from 'fast-check';
import { expect } from 'vitest';
import { decision } from './support.js';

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
    session: fc.nat(1200).map((number) => `s${number}`),
    call: fc.array(
      fc.nat(3400).map((number) => `c${number}`),
      { minLength: 1, maxLength: 30, size: 'max' },
    ),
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
  session: (record, session) => record.taskId === session,
  call: (record, calls) => calls.includes(record.callId),
  since: (record, time) => record.time >= time,
  until: (record, time) => record.time < time,
};

export const SAMPLE = fc.sample(records, { seed: 1, numRuns: 3300 }).map((fields, index) => {
  const time = new Date(Date.UTC(2026, 0, index === 1500 ? 1 : index / 33)).toISOString();
  return decision({ ...fields, time, taskId: `s${index % 1100}`, callId: `c${index}` });
});

/** `query` gives a page of a store that holds `SAMPLE`. */
export async function expectPlainScan(query) {
  const few = fc
    .tuple(filters, fc.nat(10), fc.nat(3))
    .map(([filter, from, count]) => Object.fromEntries(Object.entries(filter).slice(from).slice(0, count)));
  await fc.assert(
    fc.asyncProperty(fc.oneof(few, few, filters), oneOf('newest', 'oldest'), async (filter, order) => {
      const found = [];
      let cursor;
      do {
        const page = await query({ ...filter, order, cursor, limit: 700 });
        found.push(...page.records.map(({ callId }) => callId));
        cursor = page.nextCursor;
      } while (cursor);
      const matches = (record) =>
        Object.entries(filter).every(([name, wanted]) => PLAIN[name](record, wanted));
      const expected = SAMPLE.flatMap((record) => (matches(record) ? record.callId : []));
      expect(found).toEqual(order === 'oldest' ? expected : expected.toReversed());
    }),
    { seed: 1, numRuns: 60 },
  );
}
