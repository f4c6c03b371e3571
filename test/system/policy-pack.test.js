import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEFAULT_BUNDLE_FILE, readBundle, revisionOf } from '../../src/policy/bundle.js';
import { compilePack } from '../../src/policy/compile.js';
import { inputJsonSchema } from '../../src/policy/input.js';
import { settingsJsonSchema } from '../../src/policy/settings.js';
import { programPath } from './programs.js';

test('the committed bundle is current (else run: npm run build:policy)', async () => {
  const committed = await readBundle(DEFAULT_BUNDLE_FILE);
  const fresh = await compilePack('policies', programPath('opa'));
  expect(committed.sources).toEqual(fresh.sources);
  expect(revisionOf(committed)).toBe(revisionOf(fresh));
});

test.each([
  ['docs/policy-input.schema.json', inputJsonSchema],
  ['docs/policy-settings.schema.json', settingsJsonSchema],
])('%s is current (else run: npm run build:policy)', (file, schema) => {
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual(schema());
});
