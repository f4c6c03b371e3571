import { expect, test, vi } from 'vitest';
import { inertJson } from '../../src/cli/audit/render.js';
import { decision, numbered, parseLines, scratchAudit } from '../audit/support.js';
import { scratchMachine } from '../support/cli.js';

const HOSTILE = 'echo \x1b[2J\x9b31m\u202egnp\r\nfake';
const finding = { rule: 'no_keys', effect: 'deny', reason: HOSTILE };

test("an agent's control characters are inert in every view", async () => {
  const names = { user: HOSTILE, host: HOSTILE, tool: HOSTILE, taskId: 's', callKey: 'k', callId: HOSTILE };
  const { hookgate } = await scratchAudit([
    decision({ ...names, subject: HOSTILE, args: [HOSTILE], findings: [finding] }),
  ]);
  for (const args of [['list'], ['list', '--json'], ['show', '1'], ['show', 's']]) {
    const { stdout } = await hookgate(...args);
    expect(stdout).toContain('fake');
    expect(stdout).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]|\nfake/u);
  }
  expect(parseLines((await hookgate('list', '--json')).stdout)[0].subject).toBe(HOSTILE);
});

test('pages hold each call once and whole, however its records are interleaved', async () => {
  const calls = numbered(5, (number) => ({ callKey: `k${number}` }));
  const outcomes = calls.map(({ callKey }, index) => ({ kind: 'outcome', callKey, exitCode: index + 1 }));
  const { hookgate } = await scratchAudit([...calls, ...outcomes]);
  const lines = [];
  for (let cursor = '11'; cursor;) {
    const { stdout, stderr } = await hookgate('list', '--limit', '3', '--cursor', cursor);
    lines.unshift(...(stdout.match(/echo.*/g) ?? []));
    cursor = /--cursor (\d+)/.exec(stderr)?.[1];
  }
  expect(lines).toEqual([1, 2, 3, 4, 5].map((number) => `echo ${number}  [exit ${number}]`));
});

test('--follow prints each match once, as it arrives', async () => {
  const { machine, append } = await scratchAudit(numbered(1));
  const { output } = machine.start('audit', 'list', '--follow', '--json', '--user', 'u1');
  const printed = (seqs) =>
    vi.waitFor(() => expect(parseLines(output.stdout).map(({ seq }) => seq)).toEqual(seqs), {
      timeout: 10_000,
    });
  await printed([1]);
  await append([decision({ user: 'u2' }), decision()]);
  await printed([1, 3]);
});

test('show joins request, findings, approval and outcome', async () => {
  const call = { callKey: 'k', taskId: 's', subject: 'deploy' };
  const { hookgate } = await scratchAudit([
    decision({
      ...call,
      findings: [{ rule: 'deploys', effect: 'ask', reason: 'It deploys' }],
      approval: { granted: true, id: 'a1' },
    }),
    decision({ taskId: 's', callKey: 'other', subject: 'pwd' }),
    { ...call, kind: 'outcome', exitCode: 0, result: { size: 2, digest: '', excerpt: 'ok' } },
  ]);
  expect((await hookgate('show', 'k')).stdout).toMatch(
    /request +deploy.*It deploys.*granted a1.*exit 0.*2 bytes: ok/s,
  );
  expect((await hookgate('show', 's')).stdout).toMatch(
    /^#1.*deploy {2}\[deploys, approved, exit 0\]\n#2.*pwd\n$/,
  );
  expect(await hookgate('show', 'nothing')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no record, call or session'),
  });
});

test('show says who approved a retry, and finds a call by its approval', async () => {
  const details = { approvalId: 'a1', by: 'reviewer' };
  const { hookgate } = await scratchAudit([
    decision({ callKey: 'first', subject: 'deploy', effect: 'deny', approval: { granted: false, id: 'a1' } }),
    { kind: 'event', event: 'approval.approved', callKey: 'first', details },
    decision({ callKey: 'retry', args: {}, approval: { granted: true, id: 'a1' } }),
  ]);
  expect((await hookgate('show', 'retry')).stdout).toMatch(/^call +retry.*"by":"reviewer".*granted a1/s);
  expect((await hookgate('show', 'a1')).stdout.match(/^call +first|reviewer/g)).toHaveLength(2);
  expect((await hookgate('list')).stdout).toContain('deploy  [needed approval]');
});

test('an export to a terminal keeps its line ends, and no other carriage return', () => {
  expect(inertJson('"a\rb\u3164"\r\n')).toBe('"a\\u000db\\u3164"\r\n');
});

test('no CSV cell is a formula', async () => {
  const formulas = ['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '\t=1', '＝1'];
  const { hookgate } = await scratchAudit(
    [...formulas, 'a,"b";=1\nc'].map((subject) => decision({ subject })),
  );
  const { stdout } = await hookgate('export', '--format', 'csv');
  expect(stdout).toMatch(/^seq,time,kind,/);
  for (const formula of formulas) expect(stdout).toContain(`,"'${formula}",`);
  expect(stdout).toContain(',"a,""b"";=1\nc",');
});

test('OCSF and OPA exports carry the verdict under a stable id', async () => {
  const refused = decision({
    effect: 'deny',
    tool: 'read',
    findings: [finding],
    policyRevision: 'r1',
    input: { files: [{ path: '/k' }] },
  });
  const { hookgate } = await scratchAudit([refused, { kind: 'outcome', status: 'error' }]);
  const exported = async (format) => parseLines((await hookgate('export', '--format', format)).stdout);
  const [{ id, time }] = await exported('jsonl');

  expect(await exported('ocsf')).toMatchObject([
    {
      class_uid: 6003,
      type_uid: 600302,
      action_id: 2,
      disposition_id: 2,
      time: Date.parse(time),
      metadata: { uid: id },
      resources: [{ name: '/k' }],
    },
    { type_uid: 600399, action_id: 3, disposition_id: 17, status_id: 2 },
  ]);
  expect(await exported('opa')).toMatchObject([
    {
      decision_id: id,
      timestamp: time,
      input: refused.input,
      result: { effect: 'deny' },
      bundles: { hookgate: { revision: 'r1' } },
    },
  ]);
});

test('a bad filter and a missing audit are explained', async () => {
  const { hookgate } = await scratchAudit();
  expect(await hookgate('list', '--since', 'soon')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--since: expected an age'),
  });
  expect((await scratchMachine().hookgate('audit', 'list')).stderr).toContain('There is no audit in');
});
