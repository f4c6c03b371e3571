import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { markup, table } from '../../src/report/markup.js';
import { MAX_ENTRIES } from '../../src/report/report.js';
import { Tally } from '../../src/report/tally.js';
import { startGateway } from '../support/gateway.js';

const POLICY = `
rules:
  publish_package: { mode: monitor }
commands:
  - { name: no_make, program: make, effect: deny, reason: Use the pipeline }
exceptions:
  - { rule: no_make, owner: release-team, reason: Until the move, expires: 2099-01-01, command: make docs }
  - { rule: no_make, owner: nobody, reason: Long gone, expires: 2001-01-01, command: make all }
`;

test("a lone gateway's report has its period's story, and fails once a record is edited", async () => {
  const gateway = await startGateway({
    state: { 'hookgate.yaml': 'policy: policy', 'policy/policy.yaml': POLICY },
  });
  const call = async (command) =>
    (
      await gateway.post('/v1/calls/before', {
        tool: 'shell',
        args: { command },
        cwd: gateway.project,
        taskId: 't',
      })
    ).body;
  for (const command of ['ls', 'make docs', "make '<script>alert(1)</script>\u202e'", 'npm publish'])
    await call(command);
  const { approval } = await call('git reset --hard');
  await gateway.post(
    `/v1/approvals/${approval.id}/approve`,
    { by: 'on-call', note: 'Agreed' },
    { role: 'admin' },
  );
  await call('git reset --hard');

  const report = (...args) => gateway.hookgate('report', '--since', '1h', ...args);
  const made = JSON.parse((await report('--json')).stdout);
  expect(made).toMatchObject({
    totals: { verdicts: 6, denied: 2 },
    policyChanges: { total: 1 },
    exceptions: {
      inForce: { items: [{ owner: 'release-team' }] },
      used: { items: [{ subject: 'make docs', by: 'release-team' }] },
      monitored: { items: [{ name: 'publish_package', count: 1 }] },
    },
    approvals: { decisions: { items: [{ what: 'approval.approved', by: 'on-call' }] } },
    verification: { intact: true, unproven: 0 },
  });

  expect((await report()).stdout).toMatch(/^<!doctype html>.*The audit verifies/s);
  const named = join(gateway.root, 'pack.JSON');
  await report('--until', '2999-01-01', '-o', named);
  expect(Date.parse(JSON.parse(readFileSync(named, 'utf8')).period.until)).toBeLessThan(Date.now());

  // What the report gives is enough for a check that does not rely on it.
  const [{ key, checkpoints }] = made.verification.logs.items;
  const [exported, note, page] = ['export.jsonl', 'note.txt', 'pack.html'].map((name) =>
    join(gateway.root, name),
  );
  writeFileSync(exported, (await gateway.get('/v1/audit/export')).body);
  writeFileSync(note, checkpoints[0]);
  expect((await gateway.hookgate('audit', 'verify', exported, '--checkpoint', note, '--key', key)).code).toBe(
    0,
  );

  await gateway.stop();
  const database = new DatabaseSync(join(gateway.state, 'audit.db'));
  database.exec(`UPDATE records SET body = replace(body, '"subject":"ls"', '"findings":7')`);
  database.close();
  expect(await report('-o', page)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Edited: record'),
  });
  const html = readFileSync(page, 'utf8');
  expect(html).toContain('DOES NOT VERIFY');
  expect(html).toContain('&#60;script&#62;alert(1)&#60;/script&#62;\\u{202e}');
  expect(html).not.toMatch(/<script|<link|src=|url\(/);

  for (const [cause, args] of Object.entries({
    'must come before': ['--json', '--until', '2h'],
    '--until: expected': ['--json', '--until', 'soon'],
    'Cannot write': ['-o', join(gateway.root, 'nowhere/pack.html')],
  }))
    expect(await report(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test('the probes of connect and doctor are no verdicts, and a call cannot pass for one', async () => {
  const gateway = await startGateway();
  await gateway.hookgate('connect', 'claude-code');
  expect((await gateway.hookgate('doctor')).stdout).toContain('carried a probe');
  const report = async () => JSON.parse((await gateway.hookgate('report', '--since', '1h', '--json')).stdout);
  const { records } = (await gateway.get('/v1/audit?kind=decision')).body;
  expect(new Set(records.map(({ host }) => host))).toEqual(new Set(['hookgate', 'claude-code']));
  expect(await report()).toMatchObject({
    totals: { verdicts: 0, denied: 0, probes: records.length },
    coverage: { items: [{ hosts: [] }] },
    denials: { calls: { total: 0 } },
  });

  const args = { command: 'echo hookgate-doctor-probe 0123456789abcdef; cat ~/.ssh/id_rsa' };
  await gateway.post('/v1/calls/before', {
    tool: 'shell',
    args,
    host: 'hookgate',
    taskId: 'hookgate-doctor',
  });
  expect((await report()).totals).toMatchObject({ verdicts: 1, denied: 1, probes: records.length });
});

test('a period has only its own records, and the exceptions that were in force as it began', () => {
  const tally = new Tally({ since: '2030-02', until: '2030-03' });
  const owner = { id: 'm', name: 'm' };
  const exception = (rule) => ({
    rule,
    owner: 'o',
    reason: 'r',
    expiresAt: '2031-01-01T00:00:00Z',
    scope: {},
  });
  const activate = (time, rule) =>
    tally.add(
      { time, event: 'policy.activated', details: { revision: rule, exceptions: [exception(rule)] } },
      owner,
    );
  for (const [time, rule] of Object.entries({
    '2030-01-01': 'withdrawn',
    '2030-01-02': 'at_start',
    '2030-02-01': 'at_start',
    '2030-02-02': 'added',
    '2030-03-01': 'later',
  }))
    activate(time, rule);
  for (const time of ['2030-01-31', '2030-02-01', '2030-03-01']) tally.add({ time, effect: 'deny' }, owner);
  expect(tally.exceptionsOf('m').map(({ rule }) => rule)).toEqual(['at_start', 'added']);
  expect([tally.lists.policyChanges.total, tally.totals.denied]).toEqual([1, 1]);
});

test('a denial is put down to what caused it', () => {
  const tally = new Tally({ since: '2030', until: '2031' });
  const [asks, denies] = ['ask', 'deny'].map((effect) => ({ rule: effect, effect, reason: `To ${effect}` }));
  for (const more of [
    { findings: [asks, denies] },
    { findings: [asks], approval: { granted: false } },
    { findings: [asks], message: 'A plugin failed' },
  ])
    tally.add({ time: '2030-01', effect: 'deny', ...more }, { id: 'm', name: 'm' });
  expect(tally.deniedByRule.list()).toEqual(
    ['deny', 'ask', '(a plugin or a failure)'].map((name) => ({ name, count: 1 })),
  );
  expect(tally.lists.denials.items.map(({ detail }) => detail)).toEqual([
    'To deny',
    'Not approved: To ask',
    'A plugin failed',
  ]);
});

test("a sidecar's own report has each new release of the fleet, and no restart", () => {
  const tally = new Tally({ since: '2030-02', until: '2031' });
  for (const [time, serial] of Object.entries({ '2030-01': 1, '2030-02': 1, '2030-03': 2, '2030-04': 2 }))
    tally.add({ time, event: 'fleet.policy_activated', details: { serial } }, { id: 'm', name: 'm' });
  expect(tally.lists.policyChanges.items).toMatchObject([{ time: '2030-03' }]);
});

test('thousands of machines do not crowd out what administrators did', () => {
  const tally = new Tally({ since: '2030', until: '2031' }, new Map());
  const add = (event, id) =>
    tally.add({ time: '2030-01', event, details: { revision: 'r' } }, { id, name: 'm' });
  for (let machine = 0; machine <= MAX_ENTRIES; machine++) {
    add('fleet.enrolled');
    add('fleet.log_opened');
    add('policy.activated', `m${machine}`);
    add('sidecar.enrolled', `m${machine}`);
  }
  add('fleet.released');
  add('fleet.access_granted');
  expect(tally.lists).toMatchObject({
    policyChanges: { items: [{ what: 'fleet.released' }] },
    administration: { items: [{ what: 'fleet.access_granted' }] },
    localPolicyChanges: { total: MAX_ENTRIES + 1 },
    enrolments: { total: MAX_ENTRIES + 1 },
    other: { total: 0 },
  });
});

test('a long list is cut, counted whole, and says so', () => {
  const tally = new Tally({ since: '2030', until: '2031' });
  for (let seq = 1; seq <= MAX_ENTRIES + 5; seq++)
    tally.add({ time: '2030-01', seq, effect: 'deny' }, { id: 'm', name: 'm' });
  const { source } = table('Calls', tally.lists.denials, { Record: ({ seq }) => markup`${seq}` });
  expect(source).toContain('Only the first 1,000 of 1,005 are listed.');
  expect(source.match(/<td>/g)).toHaveLength(MAX_ENTRIES);
});
