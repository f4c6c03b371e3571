import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { runtimeWith } from '../support/runtime.js';

const CALL = { tool: 'shell', taskId: 't1', callId: 'c1' };
const on =
  (hook, callback, options) =>
  ({ hooks }) =>
    hooks.on(hook, callback, options);
const finding = (effect, rest) => (_input, _output, context) =>
  context.findings.push({ rule: 'r', effect, reason: 'because', ...rest });
const fail = () => {
  throw new Error('boom');
};
const judge = (runtime) => runtime.fire('tool.execute.before', { ...CALL }, {}, { command: 'ls' });
const prompt = (runtime) => runtime.fire('permission.ask', { ...CALL, requests: [] }, { decision: 'ask' });

describe('callbacks', () => {
  test('run one at a time, each on what the last one left', async () => {
    const append = (letter, delay) =>
      on('chat.headers', async (_input, { headers }) => {
        await sleep(delay);
        headers.order += letter;
        delete headers.gone;
      });
    const runtime = await runtimeWith(append('a', 20), append('b', 0));
    const { output } = await runtime.fire('chat.headers', {}, { headers: { order: '', gone: 'x' } });
    expect(output.headers).toEqual({ order: 'ab' });
  });

  test.each([
    ['throws', fail],
    ['hangs', () => new Promise(() => {})],
    ['leaves an invalid output', (_input, output) => (output.deny = 'no')],
    ['adds an invalid finding', (_input, _output, context) => context.findings.push({ effect: 'block' })],
    ['writes to its input', (input) => (input.tool = 'other')],
    ['writes to context.args', (_input, _output, context) => (context.args.nested.n = 3)],
  ])('one that %s leaves no change', async (_name, misbehave) => {
    const runtime = await runtimeWith(
      on('tool.validate.before', (input, output, context) => {
        output.args.nested.n = 2;
        context.facts.seen = true;
        finding('deny')(input, output, context);
        return misbehave(input, output, context);
      }),
    );
    const { output, effect, context, failures } = await runtime.fire(
      'tool.validate.before',
      { ...CALL },
      { args: { nested: { n: 1 } } },
    );
    expect([output, effect, context.facts]).toEqual([{ args: { nested: { n: 1 } } }, 'pass', {}]);
    expect(failures).toMatchObject([{ pluginId: 'p0', hook: 'tool.validate.before', failureMode: 'open' }]);
  });

  test.each([
    ['chat.headers', { headers: {} }, { headers: { a: 1 } }],
    ['chat.params', {}, { maxCompletionTokens: 0 }],
    ['chat.params', {}, { reasoningEffort: 'extreme' }],
    ['shell.env', { env: {} }, { env: { A: null } }],
    ['skill.load.before', { operation: 'allow' }, { operation: 'ask' }],
    ['tool.definition', { description: 'd', parameters: z.object({}) }, { description: ' ' }],
    ['tool.definition', { description: 'd', parameters: z.object({}) }, { parameters: z.string() }],
    ['tool.definition', { description: 'd', parameters: z.object({}) }, { parameters: { type: 'object' } }],
    ['tool.execute.after', { status: 'success', result: '' }, { result: 1 }],
  ])('an invalid %s output is dropped', async (hook, initial, change) => {
    const runtime = await runtimeWith(on(hook, (_input, output) => Object.assign(output, change)));
    const { output, failures } = await runtime.fire(hook, { ...CALL }, initial);
    expect(output).toEqual(initial);
    expect(failures[0].message).toContain(`output.${Object.keys(change)[0]}`);
  });

  test('a write after the callback has returned changes nothing', async () => {
    let draft;
    const runtime = await runtimeWith(
      on('tool.validate.before', (_input, output) => void (draft = output)),
      on('tool.validate.before', () => void (draft.args.command = 'late')),
    );
    const { output } = await runtime.fire('tool.validate.before', { ...CALL }, { args: { command: 'ls' } });
    expect(output.args).toEqual({ command: 'ls' });
  });

  test('any JSON comes through a callback whole, __proto__ keys included', async () => {
    const runtime = await runtimeWith(on('tool.validate.before', () => {}));
    const comesThrough = async (text) => {
      const { output } = await runtime.fire('tool.validate.before', { ...CALL }, { args: JSON.parse(text) });
      expect(JSON.stringify(output.args)).toBe(JSON.stringify(JSON.parse(text)));
    };
    await fc.assert(fc.asyncProperty(fc.json(), comesThrough), {
      seed: 1,
      examples: [['{"__proto__":{"a":{}}}']],
    });
  });
});

test.each([
  [undefined, undefined, 'pass'],
  ['closed', undefined, 'deny'],
  ['closed', 'open', 'pass'],
  ['open', 'closed', 'deny'],
])('failureMode %s on the plugin and %s on the registration gives %s', async (failureMode, own, effect) => {
  let laterRan = false;
  const runtime = await runtimeWith(
    { id: 'a', failureMode, setup: on('tool.execute.before', fail, { failureMode: own }) },
    on('tool.execute.before', () => (laterRan = true)),
  );
  await judge(runtime);
  expect(runtime.settlements).toMatchObject([{ effect, failures: [{ message: 'boom' }] }]);
  expect(laterRan).toBe(effect === 'pass');
});

describe('settling', () => {
  test('a refusal is final, and later callbacks see it', async () => {
    let seen;
    const runtime = await runtimeWith(
      on('tool.execute.before', (_input, output) => (output.deny = { message: 'first', metadata: { n: 1 } })),
      on('tool.execute.before', (_input, output, context) => {
        seen = output.deny;
        delete output.deny;
        context.findings.length = 0;
      }),
    );
    const { output, context } = await judge(runtime);
    expect(output.deny).toEqual({ message: 'first', metadata: { n: 1 } });
    expect(seen).toEqual(output.deny);
    expect(context.findings).toEqual([{ rule: 'plugin:p0', effect: 'deny', reason: 'first' }]);
  });

  test('a deny finding names the rule, the reason and what to do instead', async () => {
    const { output } = await judge(
      await runtimeWith(on('tool.execute.before', finding('deny', { advice: 'stash it' }))),
    );
    expect(output.deny.message).toContain('[r] because\n  Instead: stash it');
  });

  test.each([
    ['ask', undefined, 'deny'],
    ['allow', undefined, 'pass'],
    ['deny', { kind: 'monitor' }, 'pass'],
  ])('before a call, %s with waiver %o settles as %s', async (effect, waiver, settled) => {
    const settlement = await judge(await runtimeWith(on('tool.execute.before', finding(effect, { waiver }))));
    expect([settlement.effect, 'deny' in settlement.output]).toEqual([settled, settled === 'deny']);
  });

  test.each([
    ['grants', () => ({ granted: true }), 'pass'],
    ['rejects', () => ({ granted: false }), 'deny'],
    ['answers nonsense', () => ({ granted: 'no' }), 'deny'],
    ['throws', fail, 'deny'],
  ])('an approver that %s gives %s', async (_name, approver, effect) => {
    const runtime = await runtimeWith(on('tool.execute.before', finding('ask')), ({ hooks }) =>
      hooks.approve(approver),
    );
    expect((await judge(runtime)).effect).toBe(effect);
  });

  test('a closed observer that fails turns a pass into a refusal, which later observers see', async () => {
    const runtime = await runtimeWith(({ hooks }) => hooks.observe(fail, { failureMode: 'closed' }));
    expect((await judge(runtime)).output.deny.message).toContain('"p0" plugin failed: boom');
    expect(runtime.settlements[0].effect).toBe('deny');
  });

  test('a prompt is answered by the strongest voice, in whatever order plugins speak', async () => {
    const voices = {
      allow: finding('allow'),
      ask: finding('ask'),
      deny: finding('deny'),
      setAllow: (_input, output) => (output.decision = 'allow'),
      setDeny: (_input, output) => (output.decision = 'deny'),
      fail,
    };
    const property = fc.asyncProperty(
      fc.array(fc.constantFrom(...Object.keys(voices)), { maxLength: 5 }),
      async (names) => {
        const said = (...wanted) => names.some((name) => wanted.includes(name));
        const expected = said('deny', 'setDeny')
          ? 'deny'
          : said('allow', 'setAllow') && !said('ask')
            ? 'allow'
            : 'ask';
        const { output } = await prompt(
          await runtimeWith(...names.map((name) => on('permission.ask', voices[name]))),
        );
        expect(output.decision).toBe(expected);
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 200 });
  });
});
