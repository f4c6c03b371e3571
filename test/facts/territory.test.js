import { expect, test } from 'vitest';
import { Territory } from '../../src/facts/paths/territory.js';

test("two policies that take turns in one workspace do not evict each other's territory", () => {
  const local = { cwd: '/srv/app', home: '/home/dev', workspace: '/srv/app', protectedPaths: [] };
  const fleet = { ...local, protectedPaths: ['/srv/data'] };
  const [first, second, third] = [local, fleet, local].map((place) => Territory.of(place));
  expect(second).not.toBe(first);
  expect(third).toBe(first);
});
