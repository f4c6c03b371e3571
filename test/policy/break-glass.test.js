import { expect, onTestFinished, test, vi } from 'vitest';
import { BreakGlass } from '../../src/policy/break-glass.js';
import { createJudge } from '../../src/policy/index.js';
import { StateDirectory } from '../../src/state/directory.js';
import { NO_ACME } from '../fleet/policy/support.js';
import { startGateway } from '../support/gateway.js';
import { scratchDirectory } from '../support/scratch.js';
import { CALLER, judgeWith, rulesOf, shell } from './support.js';

const OPENING = { id: 'o', reason: 'r', by: 'admin', expires: '2999-01-01T00:00:00.000Z' };
const MINUTE = 60_000;
const policyOf = async (settings) => (await judgeWith(settings)).policy;
const underGlass = (local, fleet) =>
  createJudge({ policy: { current: local }, fleet: { current: fleet }, breakGlass: { opening: OPENING } });
const effectsOf = (judge, ...commands) =>
  Promise.all(commands.map(async (command) => (await judge.action(shell(command), CALLER)).effect));

async function glassWith(fleet = {}) {
  const events = [];
  const record = vi.fn(async (event, { ending }) => void events.push(ending ?? event));
  const glass = await BreakGlass.start({
    state: new StateDirectory(scratchDirectory()),
    fleet,
    record,
    onChange() {},
  });
  onTestFinished(() => glass.stop());
  return {
    glass,
    events,
    record,
    open: () => glass.open({ reason: 'r', by: 'admin', durationMs: 10 * MINUTE }),
  };
}

test.each([
  ['the clock is set back', -60, 11],
  ['the machine sleeps', 11, 0],
])('it ends on time when %s', async (_name, wall, steady) => {
  const { glass, events, open } = await glassWith();
  await open();
  expect(glass.opening).toBeDefined();
  const clocks = [
    vi.spyOn(Date, 'now').mockReturnValue(Date.now() + wall * MINUTE),
    vi.spyOn(performance, 'now').mockReturnValue(performance.now() + steady * MINUTE),
  ];
  const late = glass.opening;
  for (const clock of clocks) clock.mockRestore();
  expect([late, glass.opening]).toEqual([undefined, undefined]);
  await vi.waitFor(() => expect(events).toEqual(['break_glass.opened', 'expired']), 20_000);
});

test('it does not open without its record, twice, or against the fleet, which can also end it', async () => {
  const fleet = {};
  const { glass, events, record, open } = await glassWith(fleet);
  record.mockRejectedValueOnce(new Error('disk full'));
  await expect(open()).rejects.toThrow('disk full');
  expect(glass.opening).toBeUndefined();
  await open();
  await expect(open()).rejects.toThrow('already open');
  fleet.current = await policyOf('fleet: {breakGlass: forbidden}');
  expect(await glass.close('administrator')).toBe(false);
  await expect(open()).rejects.toThrow('forbids');
  expect(events).toEqual(['break_glass.opened', 'forbidden', 'break_glass.refused']);
});

test.each([
  ['', ['pass', 'deny', 'deny']],
  ['fleet: {breakGlass: all}', ['pass', 'pass', 'deny']],
  ['fleet: {breakGlass: forbidden}', ['deny', 'deny', 'deny']],
])('under the fleet setting %j', async (setting, expected) => {
  const local = await policyOf('commands: [{name: own, program: own, reason: r}]');
  const judge = await underGlass(local, await policyOf(NO_ACME + setting));
  expect(await effectsOf(judge, 'own', 'acme', 'hookgate break-glass --reason more')).toEqual(expected);
});

test('it gets past a policy that fails on every call, and the guard stays', async () => {
  const { revision, settings } = await policyOf('');
  const judge = await underGlass({
    revision,
    settings,
    decide: () => Promise.reject(new Error('it trapped')),
  });
  expect(await effectsOf(judge, 'ls', 'hookgate break-glass --reason more')).toEqual(['pass', 'deny']);
  expect((await judge.action(shell('ls'), CALLER)).findings).toEqual([
    {
      rule: 'policy_failure',
      effect: 'deny',
      reason: 'it trapped',
      waiver: { kind: 'break-glass', ...OPENING },
    },
  ]);
});

test("it never turns a refusal into an allow, and drops only the policy's own changes", async () => {
  const judge = await underGlass(
    await policyOf(`environment: {remove: [PATH]}
commands: [{name: fine, program: acme, effect: allow, reason: r}, {name: bad, program: acme, reason: r}]`),
  );
  expect(await effectsOf(judge, 'acme')).toEqual(['pass']);
  const env = { names: ['PATH', 'HOOKGATE_STATE_DIR'], credentials: [], mentioned: [] };
  const { changes } = await judge.action(shell('ls'), CALLER, { hook: 'shell.env', env });
  expect(changes.flatMap((change) => Object.keys(change.env))).toEqual(['HOOKGATE_STATE_DIR']);
});

test.each([
  'hookgate break-glass --reason x',
  'hookgate --state-dir /s break-glass open --reason=x',
  'npx hookgate break-glass --reason -hx',
  'hookgate break-glass --reason --dry-run',
  'hookgate enroll https://hub.example.com invite',
  'hookgate unenroll --force',
  'hookgate hub invite',
  'hookgate report --since 1d',
  ...['key k.pem', 'publish . --key k', 'promote --key k', 'rollback --key k'].map(
    (rest) => `hookgate policy ${rest}`,
  ),
])('an agent may not run %s', async (command) => {
  expect(rulesOf(await (await createJudge()).action(shell(command), CALLER))).toContain('protect_guard');
});

test('an administrator opens and closes it, and all of that is seen', async () => {
  const gateway = await startGateway({
    state: { 'hookgate.yaml': 'policy: own', 'own/policy.yaml': NO_ACME },
  });
  const { hookgate } = gateway;
  const effect = async (on = gateway) =>
    (await on.post('/v1/calls/before', { tool: 'shell', args: { command: 'acme' } })).body.effect;
  const open = async (body, role = 'admin') => (await gateway.post('/v1/break-glass', body, { role })).status;
  expect([
    await open({ reason: 'r' }, 'agent'),
    await open({ reason: ' ' }),
    await open({ reason: 'r', for: '61m' }),
  ]).toEqual([403, 400, 400]);
  // The policy takes this line for a request for help, so that is all it may do.
  expect((await hookgate('break-glass', '--reason', '--help')).stdout).toContain('Usage:');
  expect(await effect()).toBe('deny');

  expect((await hookgate('break-glass', '--reason', 'Locked out')).code).toBe(0);
  expect(await effect()).toBe('pass');
  const [opened] = await gateway.records('event=break_glass.opened');
  expect((Date.parse(opened.details.expires) - Date.parse(opened.time)) / MINUTE).toBeCloseTo(15, 0);
  expect((await gateway.records('kind=decision')).at(-1)).toMatchObject({
    notes: { breakGlass: opened.details.id },
    findings: [{ rule: 'no_acme', waiver: { kind: 'break-glass', reason: 'Locked out' } }],
  });
  expect(await gateway.metrics()).toContain('hookgate_break_glass_open 1');
  const [doctor, check, replay] = await Promise.all([
    hookgate('doctor'),
    hookgate('check', 'acme'),
    hookgate('policy', 'replay', `${gateway.state}/own`),
  ]);
  expect(doctor.stdout).toMatch(/error: Break-glass .* Locked out/);
  expect([check.code, replay.code]).toEqual([0, 0]);

  expect((await hookgate('break-glass', 'close')).stdout).toContain('Closed');
  expect(await effect()).toBe('deny');
  expect(await gateway.metrics()).toContain('hookgate_break_glass_open 0');

  await open({ reason: 'Again' });
  await gateway.stop('SIGKILL');
  expect((await hookgate('check', 'acme')).code).toBe(1);
  const again = await startGateway({ machine: gateway.machine });
  expect(await effect(again)).toBe('deny');
  const endings = (await again.records('event=break_glass.closed')).map(({ details }) => details.ending);
  expect(endings).toEqual(['administrator', 'stopped']);
});
