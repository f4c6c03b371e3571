import { expect, test } from 'vitest';
import { runtimeWith } from '../support/runtime.js';

const OUTER = 'skill-manager-CallSkillTool';
const wrapped = (command) => ({ skillName: 's', toolName: 'executeBash', arguments: { command } });

async function runtime() {
  const { fire } = await runtimeWith(({ hooks }) =>
    hooks.on('tool.execute.before', (_input, output, { action }) => {
      if (action.tool === 'unreadable' || JSON.stringify(action).includes('harm')) output.deny = {};
    }),
  );
  const input = (tool, callId) => ({ tool, callId, taskId: 't1' });
  const announce = (tool, callId, args) => fire('tool.validate.before', input(tool, callId), { args });
  const judge = (tool, callId) => fire('tool.execute.before', input(tool, callId), {});
  return {
    announce,
    judge,
    call: (tool, callId, args) => announce(tool, callId, args).then(() => judge(tool, callId)),
    inner: (tool) => judge(tool, `inner-${tool}-${Math.random()}`),
    finish: (callId, args) =>
      fire('tool.execute.after', { ...input(OUTER, callId), args }, { status: 'success', result: '' }),
  };
}

test('an inner call passes only while its permitted outer call is open, and shares its key', async () => {
  const { call, inner, finish } = await runtime();
  expect((await inner('executeBash')).effect).toBe('deny');
  await call(OUTER, 'refused', wrapped('harm'));
  expect((await inner('executeBash')).effect).toBe('deny');

  const outer = await call(OUTER, 'permitted', wrapped('ls'));
  expect(await inner('executeBash')).toMatchObject({
    effect: 'pass',
    context: { callKey: outer.context.callKey },
  });
  for (const other of ['readFile', 'installPlugin']) expect((await inner(other)).effect).toBe('deny');
  await finish('permitted', wrapped('ls'));
  expect((await inner('executeBash')).effect).toBe('deny');
});

test('an id that the model chose borrows no verdict', async () => {
  const { call, announce, judge } = await runtime();
  await call(OUTER, 'open', wrapped('ls'));
  expect((await call('executeBash', 'inner-executeBash-1', { command: 'harm' })).effect).toBe('deny');
  expect((await call('executeBash', 'inner-executeBash-2', undefined)).effect).toBe('deny');
  for (const command of ['harm', 'ls']) await announce('executeBash', 'inner-executeBash-3', { command });
  expect((await judge('executeBash', 'inner-executeBash-3')).effect).toBe('deny');
  expect((await call('executeBash', 'inner-executeBash-4', { command: 'pwd' })).effect).toBe('pass');
});

test('only a skill call is an outer call', async () => {
  const { call, inner } = await runtime();
  await call('executeBash', 'plain', { ...wrapped('ls'), command: 'ls' });
  expect((await inner('executeBash')).effect).toBe('deny');
});

test('an outer call that names no tool is judged once the inner call names it, whatever else is open', async () => {
  const { call, inner } = await runtime();
  await call(OUTER, 'named', { skillName: 's', toolName: 'readFile', arguments: { file_path: 'fine' } });
  expect((await call(OUTER, 'unnamed', { skillName: 's', file_path: 'harm' })).effect).toBe('pass');
  expect((await inner('readFile')).effect).toBe('deny');
});
