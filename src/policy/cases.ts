import { join } from 'node:path';
import * as z from 'zod';
import { readYamlFile } from '../config/yaml-file.js';
import { messageOf } from '../errors.js';
import { EFFECTS, findingsWith, strongestEffect } from '../hooks/finding.js';
import type { ToolResolver } from '../hooks/pipeline.js';
import { withHome } from '../support/home.js';
import { isCasesFile } from './directory.js';
import { policyInputSchema } from './input.js';
import type { Judge } from './judge.js';
import { keyword } from './settings.js';
import { listFiles } from './sources.js';

const HOME = '/home/dev';
const path = z.string().transform((given) => withHome(given, HOME));

const caseSchema = z
  .strictObject({
    name: z.string().optional(),
    command: z.string().optional(),
    tool: z.string().optional(),
    args: z.unknown().optional(),
    host: z.string().default('test'),
    user: z.string().default('dev'),
    workspace: path.default(`${HOME}/project`),
    cwd: path.optional(),
    now: z
      .union([z.iso.date(), z.iso.datetime({ offset: true })])
      .transform((time) => new Date(time).toISOString())
      .optional(),
    session: policyInputSchema.shape.session.partial().strict().optional(),
    expect: keyword(EFFECTS),
    rule: z.string().optional(),
  })
  .refine(
    ({ command, tool }) => (command === undefined) !== (tool === undefined),
    'give either `command`, or `tool` and `args`',
  );

type Case = z.output<typeof caseSchema>;

export interface TestResult {
  file: string;
  name: string;
  /** Absent when the test passed. */
  failure?: string;
  skipped?: boolean;
}

async function failureOf(
  testCase: Case,
  judge: Judge,
  resolveTool: ToolResolver,
): Promise<string | undefined> {
  const {
    command,
    tool = 'shell',
    args = { command },
    host,
    user,
    workspace,
    cwd = workspace,
    now,
    expect,
    rule,
  } = testCase;
  const verdict = await judge.action(
    resolveTool(host, tool, args),
    { host, user, userProven: false, home: HOME, workspace, cwd },
    {
      session: { calls: 0, refusals: 0, credentialExposed: false, ...testCase.session },
      ...(now && { now }),
    },
  );
  // A rule is tested for what it will do, so its cases hold both before and after it leaves monitor mode.
  const findings = verdict.findings.map((finding) =>
    finding.waiver?.kind === 'monitor' ? { ...finding, waiver: undefined } : finding,
  );
  const effect = strongestEffect(findings);
  const speakers = effect === 'pass' ? findings : findingsWith(effect, findings);
  if (effect === expect && (rule === undefined || speakers.some((finding) => finding.rule === rule)))
    return undefined;
  const said = findings.map(
    (finding) => `${finding.rule}: ${finding.reason}${finding.waiver ? ' (excepted)' : ''}`,
  );
  return `expected ${expect}${rule ? ` from ${rule}` : ''}, got ${effect}${said.length > 0 ? ` (${said.join('; ')})` : ''}`;
}

/** Judges the calls in every `*_test.yaml`, through the same facts and Wasm as a real call. */
export async function runCases(
  directory: string,
  judge: Judge,
  resolveTool: ToolResolver,
): Promise<TestResult[]> {
  const results: TestResult[] = [];
  for (const name of listFiles(directory).filter(isCasesFile)) {
    const file = join(directory, name);
    const { cases } = readYamlFile(file, z.strictObject({ cases: z.array(caseSchema).nullable() }));
    for (const testCase of cases ?? [])
      results.push({
        file,
        name: testCase.name ?? testCase.command ?? `${testCase.tool} ${JSON.stringify(testCase.args ?? {})}`,
        failure: await failureOf(testCase, judge, resolveTool).catch(messageOf),
      });
  }
  return results;
}
