import { describe, expect, test } from 'vitest';
import { OPENDESK_PLUGIN_HOOK_NAMES } from '../../src/index.js';
import { CALLER, runtimeWith } from '../support/runtime.js';

const shell = (command, callId) => ({ tool: 'shell', args: { command }, callId });
const OK = { status: 'success', result: 'out' };

async function traced(...plugins) {
  const fired = [];
  const trace = ({ hooks }) =>
    OPENDESK_PLUGIN_HOOK_NAMES.forEach((hook) => hooks.on(hook, () => fired.push(hook)));
  return { ...(await runtimeWith(...plugins, trace)), fired };
}

const denyRm = ({ hooks }) =>
  hooks.on('tool.execute.before', (_input, output, { action }) => {
    if (action.tool === 'unreadable' || action.command?.startsWith('rm'))
      output.deny = { message: action.tool };
  });

describe('the pipeline', () => {
  test.each([
    [
      shell('ls'),
      [
        'tool.validate.before',
        'shell.execute.before',
        'tool.execute.before',
        'tool.execute.after',
        'shell.execute.after',
      ],
    ],
    [
      { tool: 'read', args: { path: 'a' } },
      ['tool.validate.before', 'tool.execute.before', 'tool.execute.after'],
    ],
    [
      { tool: 'Skill', args: { skill: 's' } },
      [
        'tool.validate.before',
        'tool.execute.before',
        'skill.load.before',
        'skill.load.after',
        'tool.execute.after',
      ],
    ],
  ])('runs the stages of %o in order, and settles twice', async (call, stages) => {
    const { pipeline, fired, settlements } = await traced();
    await pipeline.before(CALLER, call);
    expect(await pipeline.after(CALLER, call, OK)).toEqual({ ...OK, changed: false, withheld: false });
    expect(fired).toEqual(stages);
    expect(settlements).toHaveLength(2);
    expect(settlements[1].context).toMatchObject({
      callKey: settlements[0].context.callKey,
      judged: { effect: 'pass', sameAction: true },
    });
  });

  test('judges the final arguments, and hands them back', async () => {
    const rewrite = ({ hooks }) =>
      hooks.on(
        'shell.execute.before',
        (_input, { args }) => (args.command = args.command.replace('del', 'rm')),
      );
    const { pipeline } = await runtimeWith(rewrite, denyRm);
    expect(await pipeline.before(CALLER, shell('del x'))).toMatchObject({
      effect: 'deny',
      changedArgs: { command: 'rm x' },
    });
    expect((await pipeline.before(CALLER, shell('ls'))).changedArgs).toBeUndefined();
  });

  test('stops at the first stage that refuses', async () => {
    const { pipeline, fired } = await traced(({ hooks }) =>
      hooks.on('tool.validate.before', (_input, output) => (output.deny = {})),
    );
    expect((await pipeline.before(CALLER, shell('ls'))).message).toContain('Plugin "p0" refused');
    expect(fired).toEqual(['tool.validate.before']);
  });

  test('an ask reaches only a host that can prompt', async () => {
    const { pipeline } = await runtimeWith(({ hooks }) =>
      hooks.on('tool.validate.before', (_input, _output, { findings }) =>
        findings.push({ rule: 'r', effect: 'ask', reason: 'x' }),
      ),
    );
    expect((await pipeline.before(CALLER, shell('ls'), { canPrompt: true })).effect).toBe('ask');
    expect((await pipeline.before(CALLER, shell('ls'))).effect).toBe('deny');
  });

  test('a closed failure after the call withholds the result', async () => {
    const { pipeline } = await runtimeWith(({ hooks }) =>
      hooks.on('tool.execute.after', () => Promise.reject(new Error('x')), { failureMode: 'closed' }),
    );
    const result = await pipeline.after(CALLER, shell('ls'), {
      ...OK,
      result: 'private',
      resultObject: { a: 'private' },
    });
    expect(result).toMatchObject({ status: 'error', withheld: true });
    expect(JSON.stringify(result)).not.toContain('private');
  });

  test.each([undefined, 'reused'])(
    'with callId %s, outcomes join by arguments, oldest first',
    async (callId) => {
      const { pipeline, settlements } = await runtimeWith();
      for (const command of ['a', 'b', 'a']) await pipeline.before(CALLER, shell(command, callId));
      for (const command of ['b', 'a', 'a']) await pipeline.after(CALLER, shell(command, callId), OK);
      const keys = settlements.map(({ context }) => context.callKey);
      expect(new Set(keys).size).toBe(3);
      expect(keys.slice(3)).toEqual([keys[1], keys[0], keys[2]]);
    },
  );

  test('an outcome says if its call was refused, changed or never seen', async () => {
    const { pipeline, settlements } = await runtimeWith(denyRm);
    await pipeline.before(CALLER, shell('rm x', '1'));
    await pipeline.before(CALLER, shell('ls', '2'));
    for (const call of [shell('rm x', '1'), shell('rm y', '2'), shell('ls', '3')])
      await pipeline.after(CALLER, call, OK);
    expect(settlements.slice(2).map(({ context }) => context.judged)).toEqual([
      { effect: 'deny', sameAction: true },
      { effect: 'pass', sameAction: false },
      undefined,
    ]);
  });

  test('a permission event with no id joins its call', async () => {
    const { pipeline } = await runtimeWith();
    const { context } = await pipeline.before(CALLER, shell('ls', '1'));
    expect(await pipeline.permission(CALLER, shell('ls'))).toMatchObject({
      effect: 'pass',
      context: { callKey: context.callKey },
    });
  });
});

describe('hooks fired one at a time', () => {
  const call = (callId = 'c') => ({ tool: 'shell', taskId: 't1', callId });
  const validate = (runtime, command, callId) =>
    runtime.fire('tool.validate.before', call(callId), { args: { command } });
  const refusal = async (runtime, callId) =>
    (await runtime.fire('tool.execute.before', call(callId), {})).output.deny?.message;

  test('share one callKey, with permission first or last', async () => {
    const runtime = await runtimeWith();
    const permission = () => runtime.fire('permission.ask', { ...call(), requests: [] }, { decision: 'ask' });
    const after = { ...call(), args: { command: 'ls' }, shellType: 'bash', returnCode: 3 };
    await permission();
    await validate(runtime, 'ls');
    await permission();
    await refusal(runtime);
    await runtime.fire('tool.execute.after', after, OK);
    expect((await runtime.fire('shell.execute.after', after, OK)).context.exitCode).toBe(3);
    await validate(runtime, 'ls');
    const keys = runtime.settlements.map(({ context }) => context.callKey);
    expect(keys.lastIndexOf(keys[0])).toBe(5);
    expect(new Set(keys).size).toBe(2);
  });

  test('tool.execute.before is judged on the arguments last carried for its call', async () => {
    const runtime = await runtimeWith(denyRm);
    await validate(runtime, 'ls', 'a');
    await validate(runtime, 'ls', 'b');
    await runtime.fire(
      'shell.execute.before',
      { ...call('b'), shellType: 'bash' },
      { args: { command: 'rm x' } },
    );
    expect([await refusal(runtime, 'a'), await refusal(runtime, 'b'), await refusal(runtime, 'c')]).toEqual([
      undefined,
      'shell',
      'unreadable',
    ]);
  });

  test('two waiting calls that share an id are both refused, and the next is not', async () => {
    const runtime = await runtimeWith(denyRm);
    await validate(runtime, 'rm x');
    await validate(runtime, 'ls');
    expect([await refusal(runtime), await refusal(runtime)]).toEqual(['unreadable', 'unreadable']);
    await validate(runtime, 'ls');
    expect(await refusal(runtime)).toBeUndefined();
  });
});
