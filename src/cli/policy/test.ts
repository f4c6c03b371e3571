import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { HookgateError } from '../../errors.js';
import type { TestResult } from '../../policy/cases.js';
import type { Policy } from '../../policy/index.js';
import { printable } from '../../support/printable.js';
import { loadChosenPolicy, opaOf, toolResolverOf } from './options.js';

export async function runTests(directory: string, policy: Policy, command: Command): Promise<TestResult[]> {
  const [{ createJudge }, { runCases }, { runRegoTests }] = await Promise.all([
    import('../../policy/judge.js'),
    import('../../policy/cases.js'),
    import('../../policy/rego-tests.js'),
  ]);
  const judge = await createJudge({ policy: { current: policy } });
  return [
    ...(await runCases(directory, judge, await toolResolverOf(command))),
    ...(await runRegoTests(directory, policy.bundle, await opaOf(command))),
  ];
}

export function describeResult({ file, name, failure, skipped }: TestResult): string {
  const line = printable(`${failure ? 'FAIL' : skipped ? 'skip' : 'ok  '}  ${file}  ${name}`);
  return failure ? `${line}\n      ${printable(failure)}` : line;
}

export async function test(directory: string, options: { json?: boolean }, command: Command): Promise<void> {
  const policy = await loadChosenPolicy(directory, command);
  if (!statSync(directory).isDirectory())
    throw new HookgateError('invalid_config', `${directory} is not a directory, and a bundle has no tests.`);
  const results = await runTests(directory, policy, command);
  if (results.length === 0)
    throw new HookgateError(
      'not_found',
      `The policy loads, but ${directory} has no tests. They go in *_test.yaml or *_test.rego.`,
    );

  const failed = results.filter(({ failure }) => failure).length;
  const skipped = results.filter((result) => result.skipped).length;
  const passed = results.length - failed - skipped;
  if (failed > 0) process.exitCode = 1;
  if (options.json) return console.log(JSON.stringify({ passed, failed, skipped, results }));
  for (const result of results) console.log(describeResult(result));
  console.log(`\n${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`);
}
