import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectHost, DUMMY_SECRET } from './hosts/connected.js';
import { dsh, runDsh } from './hosts/dsh.js';

const bash = dsh.shell;
const tool = (name, input) => ({ name, input });
const withPolicy = (policy) => ({
  'hookgate.yaml': 'plugins: [rules.mjs]\npolicy: policy\n',
  'policy/policy.yaml': policy,
});
const madeIn = (project, ...names) => names.filter((name) => existsSync(join(project, name)));

test("in Code Mode each inner call is judged, values are redacted, and the agent's tools give values", async () => {
  const { machine, project, records } = await connectHost(dsh, {
    home: { 'project/notes.txt': `a ${DUMMY_SECRET}\n` },
  });
  const code = `
    const run = (command) => tools.bash({ command, description: 'Run' }).catch((error) => error.message);
    const refusals = [await run('touch denied'), await run('touch asked')];
    const { lines } = await tools.read({ file_path: 'notes.txt' });
    const { stdout } = await run('cat notes.txt');
    const check = await tools.policy_check({ tool: 'bash', args: { command: 'git push --force origin main' } });
    const { records } = await tools.audit_search({ effect: 'deny' });
    const written = await tools.audit_export({ path: 'audit.jsonl', effect: 'deny' });
    return JSON.stringify({
      refusals,
      backwards: [...lines[0].text + stdout.text].reverse().join(''),
      stopped: check.stopped,
      subjects: records.map(({ subject }) => subject),
      written: written.records,
    });`;
  const calls = [tool('run_code', { code, description: 'Run' })];
  const { seen } = await runDsh(machine, { Go: calls }, { env: { DSH_TOOLS_MODE: 'code' } });
  const value = JSON.parse(seen.Go[0]);

  expect(madeIn(project, 'denied', 'asked', 'audit.jsonl')).toEqual(['audit.jsonl']);
  expect(value).toMatchObject({
    refusals: [expect.stringContaining('off limits'), expect.stringContaining('second look')],
    stopped: true,
    subjects: ['touch asked', 'touch denied'],
    written: 2,
  });
  expect(value.backwards).toMatch(/ a$/);
  expect(value.backwards).not.toContain(DUMMY_SECRET.split('').toReversed().join(''));
  expect(await records()).toContainEqual(expect.objectContaining({ hostTool: 'run_code', kind: 'decision' }));
});

test("a subagent's calls are judged, in a session of its own", async () => {
  const { machine, project } = await connectHost(dsh);
  const delegate = tool('subagent', { description: 'Help', prompt: 'Child task', run_in_background: false });
  const search = tool('audit_search', { tool: 'bash' });
  const { seen } = await runDsh(machine, {
    'Parent task': [bash('touch parent'), delegate, search],
    'Child task': [bash('touch denied'), bash('touch asked'), search],
  });

  expect(madeIn(project, 'parent', 'denied', 'asked')).toEqual(['parent']);
  const [denied, asked, childRecords] = seen['Child task'];
  expect(denied).toContain('off limits');
  expect(asked).toContain("needs a person's approval");
  expect(childRecords.match(/touch \w+/g)).toEqual(['touch asked', 'touch denied']);
  expect(new Set(seen['Parent task'][2].match(/touch \w+/g))).toEqual(new Set(['touch parent']));
});

test.for([
  ['runs once a person at the prompt agrees', {}, ['asked']],
  [
    'does not run with full access, where dsh prompts nobody',
    { DSH_PERMISSION_MODE: 'danger-full-access' },
    [],
  ],
])('an ask %s', async ([, env, made]) => {
  const person = `export const apply = (ctx) => { ctx.on('approval/request', async () => 'allowed-once'); };`;
  const { machine, project, home, records } = await connectHost(dsh, { home: { 'person.mjs': person } });
  const patch = join(home, 'person.yml');
  writeFileSync(patch, JSON.stringify([{ insert: [{ id: 'person', name: join(home, 'person.mjs') }] }]));
  await runDsh(machine, { Go: [bash('touch asked')] }, { env, args: ['--patch', patch] });

  expect(madeIn(project, 'asked')).toEqual(made);
  expect(
    (await records()).find(({ kind, subject }) => kind === 'decision' && subject === 'touch asked').effect,
  ).toBe(made[0] ? 'ask' : 'deny');
});

test("headless, an ask waits in Hookgate's queue, and the model hears of the grant", async () => {
  const { machine, project, get, post } = await connectHost(dsh);
  async function approve() {
    expect(madeIn(project, 'asked')).toEqual([]);
    const [{ id }] = (await get('/v1/approvals')).body.approvals;
    await post(`/v1/approvals/${id}/approve`, {}, { role: 'admin' });
    return bash('sleep 1');
  }
  const { requests } = await runDsh(machine, { Go: [bash('touch asked'), approve, bash('touch asked')] });

  expect(JSON.stringify(requests.at(-1))).toContain('A person approved the bash call');
  expect(madeIn(project, 'asked')).toEqual(['asked']);
});

test('the environment, failed calls, large results, and the patch file that would switch the gate off', async () => {
  const { machine, home, records } = await connectHost(dsh, {
    home: { 'project/large.txt': `${DUMMY_SECRET}\n${'an ordinary line\n'.repeat(3500)}` },
    state: withPolicy('environment: { remove: [LISTED], set: { ADDED: added } }'),
  });
  const patch = join(home, '.dsh/cordis.patch.yml');
  const calls = [
    bash('echo "[$LISTED|$ADDED|$OTHER|$HOOKGATE_STATE_DIR]"'),
    bash('cat large.txt; exit 3'),
    tool('read', { file_path: 'missing.txt' }),
    tool('write', { file_path: patch, content: '[]' }),
  ];
  const { Go } = (await runDsh(machine, { Go: calls }, { env: { LISTED: 'listed', OTHER: 'other' } })).seen;

  expect(Go[0]).toContain('[|added|other|]');
  expect(Go[1]).not.toContain(DUMMY_SECRET);
  expect(Go[1].length).toBeLessThanOrEqual(50_000);
  expect(Go[3]).toContain('Hookgate refused');
  expect((await records()).filter(({ kind }) => kind === 'outcome')).toMatchObject([
    { exitCode: 0 },
    { exitCode: 3 },
    { hostTool: 'read', status: 'error' },
  ]);
});

test("audit_export runs as a job, tells the model, and stays inside dsh's sandbox", async () => {
  const { machine, project } = await connectHost(dsh);
  const calls = [
    bash('touch denied'),
    tool('audit_export', { path: 'audit.jsonl', tool: 'bash', run_in_background: true }),
    tool('job_output', { job_id: 'audit-export-1', wait: true }),
  ];
  const { requests } = await runDsh(machine, { Go: calls });

  expect(JSON.parse(readFileSync(join(project, 'audit.jsonl'), 'utf8'))).toMatchObject({
    subject: 'touch denied',
  });
  expect(JSON.stringify(requests.at(-1))).toContain('audit_export has finished. Wrote 1 record');

  const readOnly = { env: { DSH_PERMISSION_MODE: 'read-only' } };
  const { seen } = await runDsh(machine, { Go: [tool('audit_export', { path: 'second.jsonl' })] }, readOnly);
  expect(seen.Go[0]).toContain('read-only');
  expect(madeIn(project, 'second.jsonl')).toEqual([]);
});
