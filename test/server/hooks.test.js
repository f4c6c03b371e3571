import { expect, test } from 'vitest';
import { OPENDESK_PLUGIN_HOOK_NAMES } from '../../src/index.js';
import { startGateway } from '../support/gateway.js';

const CALL = { tool: 'terminal-executeBash', taskId: 't', callId: 'c', workspace: '/home/dev/project' };
const SKILL = { bundleName: 'b', skillName: 's', frontmatter: {} };
const INSTALL = { source: 'url', url: 'https://skills.example.com/s.zip' };
const args = { command: 'ls' };
const context = { home: '/home/dev' };
const RESULT = { status: 'success', result: '' };

/** Each hook's smallest input and its default output, in the order of a call. */
const HOOKS = {
  'chat.headers': [{}, { headers: {} }],
  'chat.params': [{}, {}],
  'skill.load.before': [SKILL, { operation: 'allow' }],
  'skill.load.after': [SKILL, {}],
  'skill.install.before': [INSTALL, { operation: 'allow' }],
  'skill.install.after': [{ ...INSTALL, skillName: 's' }, {}],
  'tool.definition': [{ tool: 'x' }, { description: 'x', parameters: { type: 'object', properties: {} } }],
  'permission.ask': [{ ...CALL, requests: [] }, { decision: 'ask' }],
  'tool.validate.before': [CALL, { args }],
  'shell.execute.before': [{ ...CALL, shellType: 'bash' }, { args }],
  'tool.execute.before': [CALL, {}],
  'shell.env': [{ shell: 'bash', command: 'ls' }, { env: expect.any(Object) }],
  'tool.execute.after': [{ ...CALL, args }, RESULT],
  'shell.execute.after': [{ ...CALL, args, shellType: 'bash', returnCode: 2 }, RESULT],
};

const withPlugin = (body) =>
  startGateway({
    state: {
      'hookgate.yaml': 'plugins: [p.mjs]',
      'p.mjs': `export default { id: 'p', setup({ hooks }) { ${body} } };`,
    },
  });

test('every hook answers with its defaults, and verdicts and outcomes are recorded', async () => {
  expect(Object.keys(HOOKS).toSorted()).toEqual(OPENDESK_PLUGIN_HOOK_NAMES.toSorted());
  const gateway = await startGateway();
  for (const [hook, [input, output]] of Object.entries(HOOKS)) {
    const { body } = await gateway.post(`/v1/hooks/${hook}`, { input, context: { ...context, args } });
    expect({ hook, ...body }).toEqual({ hook, output });
  }
  const records = (await gateway.records()).filter(({ kind }) => kind !== 'event');
  const recorded = Object.keys(HOOKS).filter((hook) => !/^chat|definition/.test(hook));
  expect(records.map(({ hook, kind }) => [hook, kind])).toEqual(
    recorded.map((hook) => [hook, hook.endsWith('after') ? 'outcome' : 'decision']),
  );
  expect(new Set(records.filter(({ callId }) => callId).map(({ callKey }) => callKey)).size).toBe(1);
});

test('tool.execute.before is judged on what an earlier hook carried, and refused with nothing to go on', async () => {
  const gateway = await startGateway();
  const judge = async (callId) =>
    (await gateway.post('/v1/hooks/tool.execute.before', { input: { ...CALL, callId }, context })).body
      .output;
  for (const [callId, command] of Object.entries({
    a: 'cat ~/.ssh/id_rsa',
    b: 'ls',
    c: 'git reset --hard',
  })) {
    await gateway.post('/v1/hooks/tool.validate.before', {
      input: { ...CALL, callId },
      output: { args: { command } },
      context,
    });
  }
  expect((await judge('a')).deny.message).toContain('id_rsa');
  expect(await judge('b')).toEqual({});
  expect((await judge('c')).deny.message).toContain("a person's approval");
  expect((await judge('unheard-of')).deny.message).toContain('refused');
});

test('a variable that a plugin unsets or deletes comes back as null', async () => {
  const gateway = await withPlugin(
    `hooks.on('shell.env', (_i, { env }) => { env.A = undefined; delete env.B; env.D = 'd'; });`,
  );
  const { body } = await gateway.post('/v1/hooks/shell.env', {
    input: HOOKS['shell.env'][0],
    output: { env: { A: 'a', B: 'b', C: 'c', E: null } },
  });
  expect(body.output.env).toMatchObject({ A: null, B: null, C: 'c', D: 'd', E: null });
});

test('tool.definition is a Zod schema for plugins and JSON Schema on the wire', async () => {
  const gateway = await withPlugin(`hooks.on('tool.definition', ({ tool }, output) => {
    output.description += output.parameters.safeParse({ path: 1 }).success;
    if (tool === 'narrow') output.parameters = output.parameters.pick({ path: true });
  });`);
  const define = async (tool, parameters) =>
    (
      await gateway.post('/v1/hooks/tool.definition', {
        input: { tool },
        output: { description: 'takes 1: ', parameters },
      })
    ).body.output;
  const plain = {
    type: 'object',
    properties: { path: { type: 'string' }, force: { type: 'boolean' } },
    required: ['path'],
  };
  const beyondZod = { type: 'object', dependentRequired: { a: ['b'] }, not: { required: ['c'] } };

  expect(await define('keep', plain)).toEqual({ description: 'takes 1: false', parameters: plain });
  expect((await define('narrow', plain)).parameters.properties).toEqual({ path: { type: 'string' } });
  expect((await define('keep', beyondZod)).parameters).toEqual(beyondZod);
});

test('a closed failure is a 500 on the hooks route and a refusal on the calls route, recorded and counted', async () => {
  const gateway = await withPlugin(
    `hooks.on('tool.execute.before', () => { throw new Error('boom'); }, { failureMode: 'closed' });`,
  );
  expect(
    await gateway.post('/v1/hooks/tool.execute.before', { input: CALL, context: { args } }),
  ).toMatchObject({
    status: 500,
    body: { code: 'plugin_failed', detail: expect.stringContaining('boom') },
  });
  expect((await gateway.post('/v1/calls/before', { ...CALL, args })).body.effect).toBe('deny');
  expect(await gateway.records('effect=deny')).toHaveLength(2);
  expect(await gateway.metrics()).toContain(
    'hookgate_plugin_failures_total{plugin="p",hook="tool.execute.before",mode="closed"} 2',
  );
});
