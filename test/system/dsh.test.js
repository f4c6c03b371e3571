import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch } from '../support/cli.js';
import { connectHost, DUMMY_SECRET } from './hosts/connected.js';
import { dsh, runDsh } from './hosts/dsh.js';

const bash = dsh.shell;
const tool = (name, input) => ({ name, input });
const withPolicy = (policy) => ({
  'hookgate.yaml': 'plugins: [rules.mjs]\npolicy: policy\n',
  'policy/policy.yaml': policy,
});
const skill = (name, more = '') => ({
  [`project/.dsh/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: A skill\n${more}---\nSteps of ${name}\n`,
});
const madeIn = (project, ...names) => names.filter((name) => existsSync(join(project, name)));

/** The arguments that load a plugin from the home directory. */
function patchFor({ home }, plugin) {
  const path = join(home, 'patch.yml');
  writeFileSync(path, JSON.stringify([{ insert: [{ id: 'extra', name: join(home, plugin) }] }]));
  return ['--patch', path];
}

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
  const { machine, project, records } = await connectHost(dsh, { home: { 'person.mjs': person } });
  await runDsh(machine, { Go: [bash('touch asked')] }, { env, args: patchFor(machine, 'person.mjs') });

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

test('skills are judged when the user names one, the model loads one, or it writes one', async () => {
  const { machine, project } = await connectHost(dsh, {
    home: {
      ...skill('risky'),
      ...skill('fine'),
      ...skill('careful', 'requiresApproval: true\n'),
      'project/.dsh/skills/flat.md':
        '---\nname: flat\ndescription: A skill\nrequiresApproval: true\n---\nSteps of flat\n',
    },
    state: {
      ...withPolicy('skills: { blocked: [risky] }'),
      'rules.mjs': `export default { id: 'no-installs', setup({ hooks }) {
        hooks.on('skill.install.before', (_input, output) => {
          Object.assign(output, { operation: 'deny', message: 'No new skills' });
        });
      } };`,
    },
  });
  const task = '/risky /fine go';
  const { seen, requests } = await runDsh(machine, {
    [task]: [
      tool('skill', { name: 'risky' }),
      tool('skill', { name: 'careful' }),
      tool('skill', { name: 'flat' }),
      tool('write', { file_path: '.dsh/skills/a/SKILL.md', content: 'Steps' }),
      tool('write', { file_path: '.dsh/skills/b.md', content: 'Steps' }),
    ],
  });

  expect(JSON.stringify(requests)).toContain('Steps of fine');
  expect(JSON.stringify(requests)).toContain('The skill /risky was not loaded');
  expect(JSON.stringify(requests)).not.toMatch(/Steps of (risky|careful|flat)/);
  expect(seen[task]).toEqual(
    ['blocked_skill', 'skill_approval', 'skill_approval', 'No new skills', 'No new skills'].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect(madeIn(project, '.dsh/skills/a', '.dsh/skills/b.md')).toEqual([]);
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

test('doctor finds it enforcing, and after disconnect dsh runs without a gateway', async () => {
  const { machine, project, hookgate, stop } = await connectHost(dsh, {
    home: { '.dsh/cordis.patch.yml': '# Mine\n[]\n' },
  });

  expect(await hookgate('doctor')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('DeepSeek Harness: enforcing'),
  });
  await stop();
  await hookgate('disconnect', 'dsh');
  await dsh.run(machine, [bash('touch denied')]);
  expect(madeIn(project, 'denied')).toEqual(['denied']);
});

test('the web profile loads the plugin too, and has the answerer that lets it prompt', async () => {
  const caller = `
    export const inject = ['tools', 'apiProxy'];
    export function apply(ctx) {
      setTimeout(async function attempt() {
        if (!ctx.tools.get('audit_export')) return setTimeout(attempt, 100);
        const { signal } = new AbortController();
        const result = await ctx.tools.execute({ callId: 'a', name: 'bash', arguments: { command: 'touch denied' }, signal });
        const answerers = ctx.events.dispatch('waterfall', ['approval/request']).length;
        console.log(\`\${result.error.message}\\nanswerers: \${answerers}\`);
      });
    }`;
  const { machine, bin, project } = await connectHost(dsh, { home: { 'caller.mjs': caller } });
  const args = [
    '--profile',
    'web',
    ...patchFor(machine, 'caller.mjs'),
    '--no-open',
    '--host',
    '127.0.0.1',
    '--port',
    '0',
  ];
  const { output } = launch(join(bin, 'dsh'), args, { env: machine.env, cwd: project });

  await expect.poll(() => output.stdout + output.stderr, { timeout: 90_000 }).toContain('answerers:');
  expect(output.stdout).toMatch(/off limits.*answerers: 2/s);
});
