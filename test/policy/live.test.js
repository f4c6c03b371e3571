import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  createJudge,
  judgeOfState,
  LivePolicy,
  PolicyMemory,
  readPolicyStatus,
} from '../../src/policy/index.js';
import { StateDirectory } from '../../src/state/directory.js';
import { scratchDirectory, writeFiles } from '../support/scratch.js';
import { CALLER, rulesOf, shell } from './support.js';

const naming = (name) => `commands: [{name: ${name}, program: acme, reason: r}]`;
const soon = (check) => vi.waitFor(check, { timeout: 10_000 });

async function start(text, overrides) {
  const source = scratchDirectory({ 'policy.yaml': text });
  const state = new StateDirectory(scratchDirectory());
  const [onActivate, onFailure] = [vi.fn(), vi.fn()];
  const live = await LivePolicy.start({ state, source, guardPaths: [], onActivate, onFailure, ...overrides });
  onTestFinished(() => live.close());
  const judge = await createJudge({ policy: live });
  return {
    source,
    state,
    live,
    onActivate,
    onFailure,
    judge,
    speakers: async () => rulesOf(await judge.action(shell('acme'), CALLER)),
  };
}

test.each([
  ['', undefined],
  ['mode: monitor', ['host_settings', 'protect_guard']],
  ['rules: {protect_guard: off}', ['protect_guard']],
])(
  'with %j, the activation and the status name the guard rules that are not enforced',
  async (text, rules) => {
    const { state, onActivate } = await start(text);
    expect([onActivate.mock.calls[0][0].unguarded, readPolicyStatus(state).unguarded]).toEqual([
      rules,
      rules,
    ]);
  },
);

test('an edit takes over between calls, and each verdict names the revision that gave it', async () => {
  const { source, judge, onActivate } = await start(naming('first'));
  writeFiles(source, { '.saved': naming('second') });
  renameSync(join(source, '.saved'), join(source, 'policy.yaml'));

  const seen = new Set();
  await vi.waitUntil(
    async () => {
      const verdict = await judge.action(shell('acme'), CALLER);
      seen.add(`${verdict.revision} ${rulesOf(verdict).join()}`);
      return rulesOf(verdict)[0] === 'second';
    },
    { interval: 1, timeout: 10_000 },
  );
  const [[first], [second]] = onActivate.mock.calls;
  expect(second.previousRevision).toBe(first.revision);
  expect([...seen]).toEqual([`${first.revision} first`, `${second.revision} second`]);
});

test.each([
  ['an emptied file', (source) => writeFiles(source, { 'policy.yaml': '' }), 'policy.yaml has become empty'],
  [
    'a broken edit',
    (source) => writeFiles(source, { 'policy.yaml': 'comands: []' }),
    'policy.yaml:1: comands: unknown key',
  ],
  ['a deleted directory', (source) => rmSync(source, { recursive: true }), 'does not exist'],
])('%s keeps the last good policy and is reported until it is mended', async (_, damage, message) => {
  const { source, state, onFailure, onActivate, speakers } = await start(naming('first'));
  damage(source);
  await soon(() => expect(readPolicyStatus(state).failure.message).toContain(message));
  expect(await speakers()).toEqual(['first']);

  writeFiles(source, { 'policy.yaml': naming('first') });
  await soon(() => expect(onFailure.mock.calls).toEqual([[expect.stringContaining(message)], [undefined]]));
  expect(readPolicyStatus(state).failure).toBeUndefined();
  expect(onActivate).toHaveBeenCalledTimes(1);
});

test('a broken policy stops the start', async () => {
  await expect(start('mode: loud')).rejects.toThrow('policy.yaml:1: mode');
});

test('a policy whose activation cannot be recorded waits until it can be', async () => {
  const onActivate = vi.fn().mockResolvedValueOnce().mockRejectedValue(new Error('disk full'));
  const { source, onFailure, speakers } = await start(naming('first'), { onActivate });
  writeFiles(source, { 'policy.yaml': naming('second') });
  await soon(() => expect(onFailure).toHaveBeenCalledWith('disk full'));
  expect(await speakers()).toEqual(['first']);

  onActivate.mockResolvedValue();
  await soon(async () => expect(await speakers()).toEqual(['second']));
});

test("a stopped gateway's policy can be found through its state", async () => {
  const { state, live } = await start(naming('first'));
  await live.close();
  expect((await judgeOfState(state)).policy.revision).toBe(live.current.revision);
});

test('the memory of sessions survives a restart, and a flood does not wash out an exposure', async () => {
  const state = new StateDirectory(scratchDirectory());
  const memory = new PolicyMemory(state);
  const [early, late] = [CALLER, { ...CALLER, taskId: 'late' }];
  memory.count(early, { calls: 1, refusals: 0 });
  await memory.markExposed(early);
  expect(new PolicyMemory(state).session(early).credentialExposed).toBe(true);

  for (let index = 0; index < 10_000; index++)
    memory.count({ ...CALLER, taskId: `flood-${index}` }, { calls: 1, refusals: 0 });
  memory.count(late, { calls: 2, refusals: 1 });
  await memory.close();

  const restarted = new PolicyMemory(state);
  expect(restarted.session(early)).toEqual({ calls: 0, refusals: 0, credentialExposed: true });
  expect(restarted.session(late)).toEqual({ calls: 2, refusals: 1, credentialExposed: false });
  expect(restarted.session({ ...early, user: 'other' }).credentialExposed).toBe(false);
});
