import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EFFECTS } from '../../src/hooks/finding.js';
import { numbered, scratchAudit } from './support.js';

const START = Date.parse('2020-01-01T00:00:00Z');
const at = (seconds) => new Date(START + seconds * 1000).toISOString();

const RECORDS = numbered(4500, (n) => ({
  // The clock steps back now and then.
  time: at(n % 1500 === 0 ? n - 700 : n),
  host: ['codex', 'dsh', 'hôte'][n % 3],
  effect: EFFECTS[n % 4],
  findings: [n % 5, n % 7].map((rule) => ({ rule: `rule_${rule}`, effect: 'ask', reason: '' })),
  ...(n % 11 === 0 && { kind: 'outcome', effect: undefined }),
  ...(n % 97 === 0 && { kind: 'event', event: 'enforcement.gap', effect: undefined }),
}));

function counted(records, { start, width, count }) {
  const bucketOf = ({ time }) => Math.floor((Date.parse(time) - start) / width);
  const inside = records.filter((record) => bucketOf(record) >= 0 && bucketOf(record) < count);
  const verdicts = Object.fromEntries(EFFECTS.map((effect) => [effect, Array(count).fill(0)]));
  const [rules, hosts] = [{}, {}];
  for (const record of inside.filter(({ effect }) => effect)) {
    verdicts[record.effect][bucketOf(record)]++;
    const add = ({ verdicts = 0, denied = 0 } = {}) => ({
      verdicts: verdicts + 1,
      denied: denied + Number(record.effect === 'deny'),
    });
    for (const rule of new Set(record.findings.map(({ rule }) => rule))) rules[rule] = add(rules[rule]);
    hosts[record.host] = { ...add(hosts[record.host]), lastSeen: record.time };
  }
  return { verdicts, rules, hosts, gaps: inside.filter(({ event }) => event === 'enforcement.gap').length };
}

const byName = (rows, key) => Object.fromEntries(rows.map(({ [key]: name, ...counts }) => [name, counts]));

test('the summary agrees with counting every record, before and after retention', async () => {
  const { log } = await scratchAudit(RECORDS);
  const anyBuckets = fc.record({
    start: fc.integer({ min: -2000, max: 4500 }).map((seconds) => START + seconds * 1000),
    width: fc.constantFrom(1000, 333_000, 2_500_000, 86_400_000),
    count: fc.integer({ min: 1, max: 30 }),
  });
  async function compare() {
    const records = [];
    for await (const record of log.stream()) records.push(record);
    await fc.assert(
      fc.asyncProperty(anyBuckets, async (buckets) => {
        const { rules, hosts, ...rest } = await log.summary(buckets);
        expect({ ...rest, rules: byName(rules, 'rule'), hosts: byName(hosts, 'host') }).toEqual(
          counted(records, buckets),
        );
      }),
      { seed: 7, numRuns: 30 },
    );
  }
  await compare();
  expect(await log.prune(at(1300))).toBeGreaterThan(0);
  await compare();
});

test('an empty audit has an empty summary', async () => {
  const { log } = await scratchAudit();
  expect(await log.summary({ start: START, width: 1000, count: 1 })).toMatchObject({
    verdicts: { pass: [0] },
    hosts: [],
  });
});
