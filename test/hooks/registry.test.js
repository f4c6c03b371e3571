import { expect, test } from 'vitest';
import { z } from 'zod';
import { definePlugin, OPENDESK_PLUGIN_HOOK_NAMES } from '../../src/index.js';
import { runtimeWith } from '../support/runtime.js';

const headersOf = async (runtime) => (await runtime.fire('chat.headers', {}, { headers: {} })).output.headers;
const setHeader = (name) => (_input, output) => void (output.headers[name] = '1');

test('there are 14 hooks, and definePlugin gives back its argument', () => {
  const plugin = { id: 'a', setup() {} };
  expect(definePlugin(plugin)).toBe(plugin);
  expect(new Set(OPENDESK_PLUGIN_HOOK_NAMES).size).toBe(14);
});

test.each([
  ['plugin.hook_unknown:tool.before', { setup: ({ hooks }) => hooks.on('tool.before', () => {}) }],
  ['plugin.hook_unknown:toString', { setup: ({ hooks }) => hooks.on('toString', () => {}) }],
  ['plugin.hook_callback_invalid:shell.env', { setup: ({ hooks }) => hooks.on('shell.env') }],
  [
    'plugin.capability_not_declared:hook',
    { capabilities: ['tool'], setup: ({ hooks }) => hooks.on('shell.env', () => {}) },
  ],
  ['"open" or "closed"', { setup: ({ hooks }) => hooks.on('shell.env', () => {}, { failureMode: 'close' }) }],
  ['plugin.failureMode', { failureMode: 'Closed', setup() {} }],
  ['plugin.id', { id: '1st', setup() {} }],
  ['plugin.setup', {}],
  ['options are not valid', { configSchema: z.object({ url: z.string() }), setup() {} }],
  ['already an approver', { setup: ({ hooks }) => [1, 2].forEach(() => hooks.approve(() => {})) }],
])('activation fails with %s', async (message, plugin) => {
  await expect(runtimeWith({ id: 'p', ...plugin })).rejects.toThrow(message);
});

test('two plugins cannot share an id', async () => {
  await expect(runtimeWith({ id: 'a', setup() {} }, { id: 'a', setup() {} })).rejects.toThrow('Two plugins');
});

test('a failed setup releases what it had registered', async () => {
  const runtime = await runtimeWith();
  const setup = async ({ hooks }) => {
    hooks.on('chat.headers', setHeader('a'));
    throw new Error('no database');
  };
  await expect(runtime.registry.activate({ id: 'a', setup })).rejects.toThrow(
    'Plugin "a" failed in setup: no database',
  );
  expect(await headersOf(runtime)).toEqual({});
});

test('dispose removes one registration, and can be repeated', async () => {
  let first;
  const runtime = await runtimeWith(({ hooks }) => {
    first = hooks.on('chat.headers', setHeader('a'));
    hooks.on('chat.headers', setHeader('b'));
  });
  await first.dispose();
  await first.dispose();
  expect(await headersOf(runtime)).toEqual({ b: '1' });
});

test('cleanups of both forms run in reverse order, past one that throws', async () => {
  const order = [];
  const runtime = await runtimeWith(
    () => async () => order.push('function'),
    () => () => Promise.reject(new Error('stuck')),
    () => ({ dispose: () => order.push('object') }),
  );
  await runtime.registry.dispose();
  expect(order).toEqual(['object', 'function']);
  expect(runtime.cleanupErrors).toEqual([['p1', 'stuck']]);
});

test("a late registration keeps its plugin's place", async () => {
  let early;
  const runtime = await runtimeWith(
    ({ hooks }) => void (early = hooks),
    ({ hooks }) => hooks.on('chat.headers', setHeader('second')),
  );
  early.on('chat.headers', setHeader('first'));
  expect(Object.keys(await headersOf(runtime))).toEqual(['first', 'second']);
});
