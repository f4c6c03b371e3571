import { expect, test } from 'vitest';
import { startGateway } from '../support/gateway.js';

const MAP = 'tools:\n  map:\n    open_file: { as: read, path: name }\n';

test('the policy sees a mapped tool as its neutral tool', async () => {
  const gateway = await startGateway({ state: { 'hookgate.yaml': MAP } });
  const { body } = await gateway.post('/v1/check', { tool: 'open_file', args: { name: '/srv/a' } });
  expect(body.input).toMatchObject({ tool: 'read', files: [{ path: '/srv/a', op: 'read' }] });
});

test.each([
  ['', 'pass'],
  ['  unmapped: ask', 'ask'],
])('with %j, only a tool that no table knows gets %s', async (setting, effect) => {
  const gateway = await startGateway({ state: { 'hookgate.yaml': MAP + setting } });
  const effectOf = async (tool) => {
    const call = { tool, args: { name: 'README.md' }, workspace: gateway.project, canPrompt: true };
    return (await gateway.post('/v1/calls/before', call)).body.effect;
  };
  expect(await effectOf('send_invoice')).toBe(effect);
  expect(await effectOf('open_file')).toBe('pass');
  expect(await effectOf('TodoWrite')).toBe('pass');
});
