import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createJudge } from '../../src/policy/index.js';
import { policyInputSchema } from '../../src/policy/input.js';
import { CALLER, judgeWith, shell } from './support.js';

test('a harmless command passes the default pack', async () => {
  const verdict = await (await createJudge()).action(shell('ls -l'), CALLER);
  expect(verdict).toMatchObject({
    effect: 'pass',
    findings: [],
    input: { tool: 'shell', commands: [{ program: 'ls' }] },
  });
  expect(verdict.revision).toMatch(/^[0-9a-f]{16}$/);
});

test('a finding names the rule, the reason and what to do instead', async () => {
  const judge = await judgeWith('tools: {blocked: [Web*]}');
  const { effect, findings } = await judge.action({ tool: 'other', name: 'WebSearch' }, CALLER);
  expect(effect).toBe('deny');
  expect(findings).toEqual([
    {
      rule: 'blocked_tool',
      effect: 'deny',
      reason: 'The tool WebSearch is blocked by the organisation',
      advice: 'Do the work without this tool, or ask the user how to go on.',
    },
  ]);
});

test('the policy never sees a secret', async () => {
  const token = `ghp_${'Zx81kQ'.repeat(6)}`;
  const { input } = await (
    await createJudge()
  ).action(shell(`deploy --token ${token}`), CALLER, { extra: { token } });
  expect(JSON.stringify(input)).toContain('deploy');
  expect(JSON.stringify(input)).not.toContain(token);
});

test('any text, broken Unicode included, gives a verdict on an input that fits the schema', async () => {
  const judge = await judgeWith('tools: {blocked: ["*"]}');
  const unit = fc.constantFrom(
    '\ud800',
    '\udfff',
    '\\ud800',
    '\\',
    '"',
    '\0',
    '\n',
    '\x7f',
    '%s',
    'é',
    '😀',
    'a',
  );
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), async (text) => {
      const { effect, input } = await judge.action({ tool: 'other', name: text }, { ...CALLER, user: text });
      expect(effect).toBe('deny');
      policyInputSchema.parse(input);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ['pip3 install left-pad', 'deny'],
  ['pip3.12 install left-pad', 'deny'],
  ['pipx install left-pad', 'pass'],
])('under a rule about pip, %s is a %s', async (command, effect) => {
  const judge = await judgeWith('commands: [{name: no_pip, program: pip, effect: deny, reason: Use uv}]');
  expect((await judge.action(shell(command), CALLER)).effect).toBe(effect);
});
