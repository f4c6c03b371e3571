import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packBundle } from '../../src/policy/bundle.js';
import { createJudge, loadPolicy, Policy } from '../../src/policy/index.js';
import { runRegoTests } from '../../src/policy/rego-tests.js';
import { CALLER, judgeWith, shell } from '../policy/support.js';
import { scratchDirectory } from '../support/scratch.js';
import { programPath } from './programs.js';

const opa = programPath('opa');
const rule = (body) => ({ 'rules/mine.rego': `package hookgate.rules.mine\n\n${body}\n` });
const effectsOf = (judge, ...commands) =>
  Promise.all(commands.map(async (command) => (await judge.action(shell(command), CALLER)).effect));

const ORGANISATION = {
  'lib/names.rego': 'package acme.names\n\nforbidden(name) if name in data.lists.programs\n',
  'lists/data.yaml': 'programs: [acme]',
  'rules/Mine.REGO': `\ufeff# METADATA
# title: Mine
# custom:
#   advice: Use the pipeline.
package hookgate.rules.mine

import data.acme.names

deny contains sprintf("%s on %s", [command.program, time.weekday(time.now_ns())]) if {
	some command in input.commands
	names.forbidden(command.program)
}
`.replaceAll('\n', '\r\n'),
};

test('a bundle gives the same findings without opa, and in OPA itself', async () => {
  const { policy } = await judgeWith(ORGANISATION, { opa });
  const directory = scratchDirectory();
  const file = join(directory, 'bundle.tar.gz');
  writeFileSync(file, await packBundle(policy.bundle));

  const judge = await createJudge({ policy: { current: await loadPolicy(file, { opa: 'no-such-opa' }) } });
  const past = await judge.action(shell('acme'), CALLER, { now: '2024-02-29T12:00:00.000Z' });
  expect(past).toMatchObject({
    revision: policy.revision,
    findings: [{ rule: 'mine', reason: 'acme on Thursday', advice: 'Use the pipeline.' }],
  });

  const { input } = await judge.action(shell('acme'), CALLER);
  const printed = execFileSync(
    opa,
    ['eval', '--bundle', file, '--stdin-input', '--format=raw', 'data.hookgate.decision.findings'],
    { input: JSON.stringify(input) },
  );
  expect(JSON.parse(printed)).toEqual([
    { rule: 'mine', effect: 'deny', reason: expect.stringMatching(/^acme on \w+day$/) },
  ]);
});

test.each([
  [
    { 'a.rego': '\npackage hookgate.rule.a\ndeny contains "x" if input.tool' },
    /a\.rego:2: package hookgate.rule.a is never evaluated/,
  ],
  [
    { 'a.rego': 'package main\nviolation contains "x" if input.tool' },
    /a\.rego:1: package main is never evaluated/,
  ],
  [
    { 'a.rego': 'package hookgate.rules.team.a\ndeny contains "x" if input.tool' },
    /a\.rego:1: package .* is never evaluated/,
  ],
  [
    { 'a.rego': 'package hookgate.rules\ndeny contains "x" if input.tool' },
    /a\.rego:1: package .* is never evaluated/,
  ],
  [
    { 'a.rego': 'package hookgate.rules.blocked_tool\ndeny contains "x" if input.tool' },
    /a\.rego:1: the default pack already has/,
  ],
  [rule('dney contains "x" if input.tool'), /mine\.rego:3: dney is not an effect/],
  [rule('deny contains "x" if input.tool\n\nblock if input.tool'), /mine\.rego:5: block is not an effect/],
  [rule('deny if input.tool'), /mine\.rego:3: deny must be a set/],
  [rule('default allow := false'), /mine\.rego:3: allow must be a set/],
  [rule('limit := 3'), /mine\.rego:1: .* has no deny, ask or allow/],
  [rule('deny contains "x" if input.command == "ls"'), /mine\.rego:3: undefined ref: input.command/],
  [
    rule('deny contains "x" if {\n\tsome each in input.commands\n\teach.progam == "ls"\n}'),
    /mine\.rego:5: undefined ref: .*progam/,
  ],
  [
    rule('deny contains "x" if {\n\tevery each in input.files { each.nam == "a" }\n}'),
    /mine\.rego:4: undefined ref: .*nam/,
  ],
  [rule('deny[reason] { reason := "x" }'), /mine\.rego:3: `if` keyword is required/],
  [
    rule('deny contains "x" if http.send({"method": "get", "url": input.user})'),
    /does not supply: http\.send/,
  ],
])('mistake %# is refused by file and line, or by name', async (files, message) => {
  await expect(judgeWith(files, { opa })).rejects.toThrow(message);
});

test('helpers, free-form facts and MCP arguments are no mistake', async () => {
  const judge = await judgeWith(
    rule(`programs contains each.program if some each in input.commands
risky if "acme" in programs
ask contains $"risky for {input.user}" if risky
ask contains "extra" if input.extra.team.name == input.mcp.args.owner
ask contains "skill" if input.skill.frontmatter.anything`),
    { opa },
  );
  expect(await effectsOf(judge, 'acme', 'ls')).toEqual(['ask', 'pass']);
});

test('a rule that holds for want of commands allows no file and no other tool', async () => {
  const judge = await judgeWith(
    rule('allow contains "x" if every each in input.commands { each.program == "make" }'),
    { opa },
  );
  expect(await effectsOf(judge, 'make; make test', 'make > Makefile')).toEqual(['allow', 'pass']);
  for (const action of [
    { tool: 'write', paths: ['a'] },
    { tool: 'other', name: 'Task' },
  ])
    expect((await judge.action(action, CALLER)).effect).toBe('pass');
});

test('a rule can allow a tool by name, and files by place', async () => {
  const judge = await judgeWith(
    rule(
      'allow contains "a" if input.mcp.server == "docs"\nallow contains "b" if { some file in input.files; file.location == "workspace" }',
    ),
    { opa },
  );
  const effectOf = async (action) => (await judge.action(action, CALLER)).effect;
  expect(await effectOf({ tool: 'mcp', server: 'docs', name: 'find', args: {} })).toBe('allow');
  expect(await effectOf({ tool: 'write', paths: ['a', 'b'] })).toBe('allow');
  expect(await effectOf({ tool: 'write', paths: ['a', '~/b'] })).toBe('pass');
});

test.each([
  [
    'runs too long',
    'deny contains "x" if { input.user == "bad"; range := numbers.range(1, 5000); some a in range; some b in range; some c in range; a + b == c - 99999 }',
    /ran for more than 300 ms/,
  ],
  [
    'takes too much memory',
    'deny contains "x" if { input.user == "bad"; count(numbers.range(1, 1000000000)) == 0 }',
    /could not be evaluated/,
  ],
  [
    'has a conflict',
    'value := 1 if input.user == "bad"\nvalue := 2 if input.user == "bad"\ndeny contains "x" if value',
    /mine\.rego.*conflict/,
  ],
])('a policy that %s fails that call alone, and recovers', async (_, body, message) => {
  const { policy } = await judgeWith(rule(body), { opa });
  const judge = await createJudge({
    policy: { current: await Policy.start(policy.bundle, { trusted: false, deadlineMs: 300 }) },
  });
  const as = (user) => judge.action(shell('ls'), { ...CALLER, user });
  const [before, bad, after] = await Promise.allSettled([as('dev'), as('bad'), as('dev')]);
  expect(bad.reason.message).toMatch(message);
  expect([before.value.effect, after.value.effect, (await as('dev')).effect]).toEqual([
    'pass',
    'pass',
    'pass',
  ]);
});

test("Rego tests run beside the policy's data", async () => {
  const directory = scratchDirectory({
    ...ORGANISATION,
    'rules/mine_test.rego': `package hookgate.rules.mine_test
test_holds if count(data.hookgate.rules.mine.deny) == 1 with input.commands as [{"program": "acme"}]
test_fails if count(data.hookgate.rules.mine.deny) == 1 with input.commands as []`,
  });
  const results = await runRegoTests(directory, (await loadPolicy(directory, { opa })).bundle, opa);
  expect(results.toSorted((a, b) => a.file.localeCompare(b.file))).toEqual([
    { file: `${directory}/rules/mine_test.rego:2`, name: 'test_holds' },
    { file: `${directory}/rules/mine_test.rego:3`, name: 'test_fails', failure: 'it does not hold' },
  ]);
});
