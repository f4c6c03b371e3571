import { afterEach, expect, test, vi } from 'vitest';
import { Chore } from '../../src/fleet/sidecar/chore.js';

afterEach(() => vi.useRealTimers());

test('a failing chore backs off to a minute with jitter, says so once, and recovers its pace', async () => {
  vi.useFakeTimers();
  const [times, changes] = [[], []];
  const work = async () => {
    if (times.push(Date.now()) <= 12) throw new Error('down');
  };
  await new Chore(100, work, (failure) => changes.push(failure?.message)).run();
  while (times.length < 14) await vi.advanceTimersToNextTimerAsync();

  const pauses = times.slice(1).map((time, index) => time - times[index]);
  const shares = pauses.slice(0, 12).map((pause, index) => pause / Math.min(60_000, 1000 * 2 ** index));
  expect(shares.filter((share) => share < 0.499 || share > 1)).toEqual([]);
  expect(new Set(shares).size).toBeGreaterThan(6);
  expect(pauses[12]).toBeLessThanOrEqual(110);
  expect(changes).toEqual(['down', undefined]);
});

test('those who ask during a run share the next one', async () => {
  let runs = 0;
  let asked = Promise.resolve();
  const work = async () => {
    if (++runs === 1) asked = Promise.all([chore.run(), chore.run(), chore.run()]);
  };
  const chore = new Chore(60_000, work, () => {});
  chore.stop();
  await chore.run();
  await asked;
  expect(runs).toBe(2);
});
