import { join } from 'node:path';
import { HookgateError } from '../errors.js';
import type { Bundle } from './bundle.js';
import type { TestResult } from './cases.js';
import { withOpa } from './opa.js';
import { isRegoTest, readSources } from './sources.js';

interface OpaTest {
  location: { file: string; row: number };
  name: string;
  fail?: boolean;
  skip?: boolean;
  error?: { message?: string };
}

/** Runs every `*_test.rego` in `opa test`, beside the policy's sources and data. */
export async function runRegoTests(
  directory: string,
  bundle: Bundle,
  program: string,
): Promise<TestResult[]> {
  const tests = readSources(directory, isRegoTest);
  if (Object.keys(tests).length === 0) return [];
  const files = { ...bundle.sources, ...tests, 'data.json': JSON.stringify(bundle.data) };
  const { stdout, stderr } = await withOpa(program, files, (opa) => opa('test', '--format=json', '.'));
  if (!stdout.startsWith('['))
    throw new HookgateError(
      'invalid_config',
      `The Rego tests in ${directory} did not run: ${stderr.trim() || 'no rule is named test_…'}`,
    );
  return (JSON.parse(stdout) as OpaTest[]).map(({ location, name, fail, skip, error }) => ({
    file: `${join(directory, location.file)}:${location.row}`,
    name,
    failure: error ? (error.message ?? 'it raised an error') : fail ? 'it does not hold' : undefined,
    skipped: skip,
  }));
}
