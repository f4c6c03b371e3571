import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeFileSync } from 'atomically';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RetentionClock } from '../../src/audit/retention-clock.js';
import { StateDirectory } from '../../src/state/directory.js';
import { numbered, scratchAudit } from '../audit/support.js';
import { scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { scratchDirectory } from '../support/scratch.js';
import { eventually, expectIntact, verdict } from './support.js';

const DAY = 86_400_000;
const YEAR = 365 * DAY;
const ASKED = 'npm publish';

function machineWithClock(state) {
  const file = join(scratchDirectory({ shift: '0' }), 'shift');
  const preload = JSON.stringify(fileURLToPath(new URL('shifted-clock.cjs', import.meta.url)));
  const machine = scratchMachine({
    state,
    env: { NODE_OPTIONS: `--require ${preload}`, CLOCK_SHIFT_FILE: file },
  });
  return { machine, shift: (milliseconds) => writeFileSync(file, String(milliseconds)) };
}

test.each([YEAR, -YEAR])('a jump of %i ms spares the call in flight and ends open approvals', async (by) => {
  const { machine, shift } = machineWithClock({
    'hookgate.yaml': 'plugins: [slow.mjs]',
    'slow.mjs': `export default { id: 'slow', failureMode: 'closed', setup({ hooks }) {
      hooks.on('tool.execute.before', async ({ taskId }) => {
        if (taskId !== 'slow') return;
        const start = Date.now();
        console.log('waiting');
        while (Math.abs(Date.now() - start) < ${DAY}) await new Promise((resolve) => setTimeout(resolve, 10));
      });
    } };`,
  });
  const gateway = await startGateway({ machine });
  const { approval } = await verdict(gateway, ASKED);
  expect((await gateway.post(`/v1/approvals/${approval.id}/approve`, {}, { role: 'admin' })).status).toBe(
    200,
  );
  const inFlight = verdict(gateway, 'ls', { taskId: 'slow' });
  await eventually(() => expect(gateway.output.stdout).toContain('waiting'));
  shift(by);
  expect((await inFlight).effect).toBe('pass');

  const again = await verdict(gateway, ASKED);
  expect(again).toMatchObject({ effect: 'deny', approval: { granted: false } });
  await gateway.post(`/v1/approvals/${again.approval.id}/approve`, {}, { role: 'admin' });
  expect((await verdict(gateway, ASKED)).effect).toBe('pass');
  await expectIntact(gateway);
});

test('a clock that is set back revives no exception, and one that is put right ends none', async () => {
  const exception = (command, days) => ({
    rule: 'publish_package',
    command,
    owner: 'release-team',
    reason: 'A release',
    expires: new Date(Date.now() + days * DAY).toISOString(),
  });
  const { machine, shift } = machineWithClock({
    'hookgate.yaml': 'policy: policy',
    'policy/policy.yaml': JSON.stringify({ exceptions: [exception('npm', -1), exception('cargo', 1)] }),
  });
  const gateway = await startGateway({ machine });
  for (const [by, effects] of [
    [-YEAR, ['ask', 'pass']],
    [YEAR, ['ask', 'ask']],
    [0, ['ask', 'pass']],
  ]) {
    shift(by);
    const replies = ['npm', 'cargo'].map((name) => verdict(gateway, `${name} publish`, { canPrompt: true }));
    expect((await Promise.all(replies)).map(({ effect }) => effect)).toEqual(effects);
  }
});

test('starting, and starting again, with the clock years ahead makes retention delete nothing', async () => {
  const { machine, shift } = machineWithClock({ 'hookgate.yaml': 'audit: { retentionDays: 30 }' });
  let log = '';
  for (const by of [0, 10 * YEAR, 10 * YEAR, -10 * YEAR]) {
    shift(by);
    const gateway = await startGateway({ machine });
    await verdict(gateway);
    expect((await gateway.records())[0].seq).toBe(1);
    log += (await gateway.stop()).stderr;
  }
  expect(log).toContain('The clock moved by 3650.0 days');
  await expectIntact(machine);
});

test('retention goes on at the pace of real time after a jump, and forgets the jump in the end', () => {
  vi.useFakeTimers({ now: 50 * YEAR });
  onTestFinished(() => vi.useRealTimers());
  const clock = new RetentionClock(new StateDirectory(scratchDirectory()), 30 * DAY, () => {});
  const first = clock.cutoff();
  expect(first).toBe(50 * YEAR - 30 * DAY);
  vi.setSystemTime(60 * YEAR);
  expect(clock.cutoff()).toBe(first);
  vi.advanceTimersByTime(29 * DAY);
  expect(clock.cutoff()).toBe(first + 29 * DAY);
  vi.advanceTimersByTime(2 * DAY);
  expect(clock.cutoff()).toBe(60 * YEAR + DAY);
});

test('records dated in the future hold up retention only until those after them are old', async () => {
  const years = [2020, 2999, 2999, 2021, 2999, 2023];
  const { log } = await scratchAudit(
    numbered(6, (seq) => ({ time: `${years[seq - 1]}-01-01T00:00:00.000Z` })),
  );
  expect(await log.prune('2020-06-01T00:00:00.000Z')).toBe(1);
  expect(await log.prune('2022-01-01T00:00:00.000Z')).toBe(3);
});
