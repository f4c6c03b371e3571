import { afterEach, expect, test, vi } from 'vitest';
import { recall } from '../src/support/recall.js';

afterEach(() => vi.useRealTimers());

test('a result is worked out once, and forgotten soon', () => {
  vi.useFakeTimers();
  const compute = vi.fn((key) => key.length);
  const lengthOf = recall(compute);
  expect(['a', '', 'a', ''].map(lengthOf)).toEqual([1, 0, 1, 0]);
  expect(compute).toHaveBeenCalledTimes(2);
  vi.runAllTimers();
  lengthOf('a');
  expect(compute).toHaveBeenCalledTimes(3);
});

test('a long run of keys pushes out the earlier ones, with no timer to help', () => {
  const compute = vi.fn((key) => key);
  const same = recall(compute);
  for (let key = 0; key < 5000; key++) same(String(key));
  same('0');
  expect(compute).toHaveBeenCalledTimes(5001);
});
