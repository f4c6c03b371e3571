import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ruleReference } from '../../scripts/rule-reference.js';
import { DEFAULT_BUNDLE_FILE, readBundle } from '../../src/policy/bundle.js';
import { programPath } from './programs.js';

function run(name, ...args) {
  const env = { REGAL_DISABLE_VERSION_CHECK: '1', NO_COLOR: '1' };
  return spawnSync(programPath(name), args, { encoding: 'utf8', env });
}

test('the rules pass their own tests in OPA', () => {
  const { status, stdout, stderr } = run('opa', 'test', '--fail-on-empty', 'policies');
  expect(status, stdout + stderr).toBe(0);
});

test('regal finds nothing in the pack', () => {
  const { status, stdout, stderr } = run('regal', 'lint', '--fail-level', 'warning', 'policies');
  expect(status, stdout + stderr).toBe(0);
});

test('docs/rules.md is current (else run: npm run build:policy)', async () => {
  expect(readFileSync('docs/rules.md', 'utf8')).toBe(ruleReference(await readBundle(DEFAULT_BUNDLE_FILE)));
});
