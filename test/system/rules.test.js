import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ruleReference } from '../../scripts/rule-reference.js';
import { DEFAULT_BUNDLE_FILE, readBundle } from '../../src/policy/bundle.js';
import { programPath } from './programs.js';

/** What a program complains of, which is nothing if it succeeds. */
function complaintsOf(name, ...args) {
  const env = { REGAL_DISABLE_VERSION_CHECK: '1', NO_COLOR: '1' };
  const { status, stdout, stderr } = spawnSync(programPath(name), args, { encoding: 'utf8', env });
  return status === 0 ? '' : `exit ${status}: ${stdout}${stderr}`;
}

test('the rules pass their own tests in OPA', () => {
  expect(complaintsOf('opa', 'test', '--fail-on-empty', 'policies')).toBe('');
});

test('regal finds nothing in the pack', () => {
  expect(complaintsOf('regal', 'lint', '--fail-level', 'warning', 'policies')).toBe('');
});

test('docs/rules.md is current (else run: npm run build:policy)', async () => {
  expect(readFileSync('docs/rules.md', 'utf8')).toBe(ruleReference(await readBundle(DEFAULT_BUNDLE_FILE)));
});
