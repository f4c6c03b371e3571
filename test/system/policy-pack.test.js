import { expect, test } from 'vitest';
import { DEFAULT_BUNDLE_FILE, readBundle, revisionOf } from '../../src/policy/bundle.js';
import { compilePack } from '../../src/policy/compile.js';
import { programPath } from './programs.js';

test('the committed bundle is current (else run: npm run build:policy)', async () => {
  const committed = await readBundle(DEFAULT_BUNDLE_FILE);
  const fresh = await compilePack('policies', programPath('opa'));
  expect(committed.sources).toEqual(fresh.sources);
  expect(revisionOf(committed)).toBe(revisionOf(fresh));
});
