import { createUserMessage } from '@deepseek-ai/dsh-llm';
import { setApprovalPolicy } from '@deepseek-ai/dsh-user-approval';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { serveForTest } from '../../support/server.js';
import { DUMMY_SECRET } from '../../system/hosts/connected.js';
import { ASKED, DENIED, gatewayWith, HARMLESS, startHarness, textOf } from './harness.js';

async function start(options) {
  const gateway = await gatewayWith(options);
  const calls = async () =>
    (await gateway.records()).filter(({ callKey, kind }) => callKey && kind !== 'event');
  const story = async () => (await calls()).map(({ effect, status }) => status ?? effect);
  return { gateway, calls, story, ...(await startHarness(gateway)) };
}

describe('verdicts', () => {
  test('each call leaves one decision, and one outcome if it ran', async () => {
    const { call, calls, ran, agent, gateway, addTool } = await start();
    addTool('broken', () => Promise.reject(new Error('It broke')));

    expect((await call('bash', { ...HARMLESS, exitCode: 2 })).isError).toBe(false);
    expect(textOf(await call('bash', DENIED))).toContain('This file is off limits');
    expect(textOf(await call('broken', {}))).toBe('Error: It broke');
    expect(textOf(await call('bash', '{"command": "ls'))).toContain('Hookgate refused');

    expect(ran).toEqual(['ls']);
    expect(await calls()).toMatchObject([
      { kind: 'decision', effect: 'pass', host: 'dsh', taskId: agent.id, workspace: gateway.project },
      { kind: 'outcome', status: 'success', exitCode: 2 },
      { kind: 'decision', effect: 'deny' },
      { kind: 'decision', effect: 'pass' },
      { kind: 'outcome', status: 'error' },
      { kind: 'decision', effect: 'deny' },
    ]);
  });

  test.for([
    ['skips ours', async () => ({ kind: 'allow' }), HARMLESS],
    ['overturns a deny', async (_exec, next) => (await next()) && { kind: 'allow' }, DENIED],
    ['overturns an ask', async (_exec, next) => (await next()) && { kind: 'allow' }, ASKED],
    ['denies without a reason', async (_exec, next) => (await next()) && { kind: 'deny' }, DENIED],
    ['swaps the arguments', (exec, next) => next().finally(() => (exec.arguments = DENIED)), HARMLESS],
  ])('nothing runs when an outer listener %s', async ([, listener, args]) => {
    const { ctx, call, ran, answerWith } = await start();
    answerWith('rejected');
    ctx.on('tools/pre-execute', listener, { prepend: true });

    expect(textOf(await call('bash', args))).toContain('Hookgate');
    expect(ran).toEqual([]);
  });

  test("another plugin's refusal stands, nobody is asked, and the outcome is flushed at unloading", async () => {
    const { ctx, call, ran, fiber, story, answerWith } = await start();
    const questions = answerWith('allowed-once');
    ctx.on('tools/pre-execute', async () => ({ kind: 'deny', reason: 'Not today' }));

    expect(textOf(await call('bash', ASKED))).toBe('Error: Not today');
    expect(textOf(await call('bash', HARMLESS))).toBe('Error: Not today');
    await fiber.dispose();
    expect([ran, questions]).toEqual([[], []]);
    expect(await story()).toEqual(['ask', 'pass', 'error']);
  });

  test('arguments that a gateway plugin changes are not run in their old form', async () => {
    const { call, ran } = await start({
      setup: `hooks.on('shell.execute.before', (_input, output) => { output.args = { command: 'ls -l' }; });`,
    });
    expect(textOf(await call('bash', HARMLESS))).toContain('cannot run changed ones');
    expect(ran).toEqual([]);
  });

  test('a cancelled call does not wait for a hung gateway', async () => {
    const cancel = new AbortController();
    const { url } = await serveForTest(() => cancel.abort());
    const { call, ran } = await startHarness(await gatewayWith(), { settings: { url } });

    expect((await call('bash', HARMLESS, { signal: cancel.signal })).isError).toBe(true);
    expect(ran).toEqual([]);
  });
});

describe('asks', () => {
  test('a person is asked once, with the reason, and the call then runs', async () => {
    const { call, ran, story, answerWith } = await start();
    const questions = answerWith('allowed-once');
    await call('bash', ASKED);

    expect(questions).toMatchObject([{ toolName: 'bash', reason: expect.stringContaining('second look') }]);
    expect(ran).toEqual([ASKED.command]);
    expect(await story()).toEqual(['ask', 'success']);
  });

  test.for([
    ['rejected', ['ask']],
    ['cancelled', ['ask']],
    ['unavailable', ['ask', 'deny']],
    ['yes please', ['ask', 'deny']],
  ])('on the answer "%s" it does not run, and the model sees why', async ([outcome, expected]) => {
    const { call, ran, story, answerWith } = await start();
    answerWith(outcome);

    expect(textOf(await call('bash', ASKED))).toContain('second look');
    expect(ran).toEqual([]);
    expect(await story()).toEqual(expected);
  });

  test('where dsh cannot prompt, the gateway is told so', async () => {
    const { call, ran, story, answerWith, addAgent } = await start();
    await call('bash', ASKED);
    const questions = answerWith('allowed-once');
    const subagent = addAgent();
    setApprovalPolicy(subagent.session, 'never');
    await call('bash', ASKED, { agent: subagent });
    await call('bash', ASKED, { agent: undefined });

    expect([ran, questions]).toEqual([[], []]);
    expect(await story()).toEqual(['deny', 'deny', 'deny']);
  });

  test('the agent is told once of a later decision, and an approved call then runs once', async () => {
    const { call, ran, agent, gateway } = await start();
    const other = { command: 'touch asked too' };
    for (const args of [ASKED, ASKED, other]) await call('bash', args);
    const [first, second] = (await gateway.get('/v1/approvals')).body.approvals;
    const decide = (path, body) => gateway.post(`/v1/approvals/${path}`, body, { role: 'admin' });

    await decide(`${first.id}/approve`, {});
    await expect.poll(() => agent.notices, { timeout: 10_000 }).toHaveLength(1);
    await decide(`${second.id}/reject`, { note: 'Not that one' });
    await expect.poll(() => agent.notices, { timeout: 10_000 }).toHaveLength(2);
    expect(agent.notices.map(textOf)).toEqual([
      expect.stringMatching(`approved the bash call.*${first.id}`),
      expect.stringMatching(`rejected the bash call.*${second.id}.*Not that one`),
    ]);
    for (const args of [ASKED, ASKED]) await call('bash', args);
    expect(ran).toEqual([ASKED.command]);
  });

  test("only an allow rule answers another plugin's prompt, and never one to leave the sandbox", async () => {
    const { ctx, call, ran, answerWith } = await start();
    const questions = answerWith('rejected');
    ctx.on('tools/pre-execute', async () => ({ kind: 'ask' }));
    await call('bash', HARMLESS);
    await call('bash', { command: 'uname -a', sandbox_permissions: 'danger-full-access' });
    await call('bash', { command: 'uname' });

    expect(questions).toHaveLength(2);
    expect(ran).toEqual(['uname']);
  });
});

describe('results', () => {
  test('a secret is taken out of the value, the text and an error', async () => {
    const { call, addTool } = await start();
    addTool('lookup', async () => ({ rows: [{ note: `see ${DUMMY_SECRET}` }], total: 1 }));
    addTool('broken', () => Promise.reject(new Error(`Bad token ${DUMMY_SECRET}`)));
    const shell = await call('bash', { ...HARMLESS, prints: `a ${DUMMY_SECRET} b` });
    const [lookup, broken] = [await call('lookup', {}), await call('broken', {})];

    expect(JSON.stringify([shell, lookup, broken])).not.toContain(DUMMY_SECRET);
    expect(shell.value).toEqual({
      exitCode: 0,
      stdout: { text: expect.stringMatching(/^a .+ b$/), truncated: false },
    });
    expect(lookup.value).toEqual({ rows: [{ note: expect.stringMatching(/^see ./) }], total: 1 });
    expect(broken.error.message).toMatch(/^Bad token ./);
  });

  test("a plugin's change to the text reaches the model, and a program does not get around it", async () => {
    const { call, addTool } = await start({
      setup: `hooks.on('tool.execute.after', (_input, output) => { output.result = output.result.replace('Orion', '…'); });`,
    });
    addTool('lookup', async () => 'Project Orion', String);
    const inProgram = { parent: Symbol('run_code') };

    expect(textOf(await call('lookup', {}))).toBe('Project …');
    expect(await call('lookup', {}, inProgram)).toMatchObject({
      isError: true,
      error: { message: 'Project …' },
    });
    expect((await call('bash', { ...HARMLESS, prints: 'Orion' }, inProgram)).value.stdout.text).toBe('…');
  });

  test('a result that cannot be checked is withheld', async () => {
    const { call, addTool, gateway } = await start();
    addTool('lookup', () => gateway.stop().then(() => 'unchecked'));
    const result = await call('lookup', {});

    expect(textOf(result)).toContain('withholds its result');
    expect(JSON.stringify(result)).not.toContain('unchecked');
  });

  test('a call that is cancelled while it runs is recorded', async () => {
    const { call, addTool, fiber, story } = await start();
    const cancel = new AbortController();
    addTool('slow', async () => (cancel.abort(), DUMMY_SECRET));

    expect((await call('slow', {}, { signal: cancel.signal })).error.info.code).toBe('ABORTED');
    await fiber.dispose();
    expect(await story()).toEqual(['pass', 'error']);
  });
});

test('a skill that the user names is judged and redacted like one that the model loads', async () => {
  const { ctx, agent } = await start({ policy: 'skills: { blocked: [risky] }' });
  const message = (text, source) => createUserMessage({ content: [{ type: 'text', text }], source });
  const messages = [
    message('/risky /fine', { kind: 'user' }),
    message('Risky steps', { kind: 'skill-invocation', name: 'risky' }),
    message(`Fine steps ${DUMMY_SECRET}`, { kind: 'skill-invocation', name: 'fine' }),
  ];
  const step = { agent, signal: new AbortController().signal };
  const decision = await ctx.waterfall('agent/pre-step', step, async () => ({ kind: 'enter', messages }));

  expect(decision.messages.map(textOf)).toEqual([
    '/risky /fine',
    expect.stringMatching(/^The skill \/risky was not loaded.*blocked_skill/s),
    expect.stringMatching(/^Fine steps (?!ghp_)/),
  ]);
});

test("only the organisation's explicit list changes the environment, and dsh keeps its own key", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  const names = ['LISTED', 'DEEPSEEK_API_KEY', 'HOOKGATE_ANY', 'DATABASE_URL', 'ADDED'];
  for (const name of names) vi.stubEnv(name, 'before');
  const { call } = await start({
    policy:
      'environment: { remove: [LISTED, DEEPSEEK_API_KEY], set: { ADDED: after }, withholdCredentials: true }',
  });
  await call('bash', HARMLESS);

  expect(names.map((name) => process.env[name])).toEqual([undefined, 'before', undefined, 'before', 'after']);
});
