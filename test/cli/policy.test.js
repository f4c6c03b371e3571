import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';

const naming = (name) => `commands: [{name: ${name}, program: acme, reason: r}]`;

test('init writes a policy whose tests pass, and overwrites nothing', async () => {
  const { hookgate } = scratchMachine();
  expect((await hookgate('policy', 'init', 'mine')).code).toBe(0);
  expect(await hookgate('policy', 'test', 'mine')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('3 passed, 0 failed'),
  });
  expect(await hookgate('policy', 'init', 'mine')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already exists'),
  });
});

test('a failing case says what happened instead, and exits 1', async () => {
  const cases =
    'cases: [{command: acme, expect: deny, rule: other}, {command: acme, expect: deny, rule: mine}, {command: ls, expect: ask}]';
  const { hookgate } = scratchMachine({
    home: { 'project/policy.yaml': `mode: monitor\n${naming('mine')}`, 'project/a_test.yaml': cases },
  });
  const { code, stdout } = await hookgate('policy', 'test', '.', '--json');
  expect(code).toBe(1);
  expect(JSON.parse(stdout).results.map(({ failure }) => failure)).toEqual([
    'expected deny from other, got deny (mine: r)',
    undefined,
    'expected ask, got pass',
  ]);
});

test('a policy without tests does not pass for a tested one', async () => {
  const { hookgate } = scratchMachine({ home: { 'project/policy.yaml': '' } });
  expect(await hookgate('policy', 'test', '.')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no tests'),
  });
});

test('a built bundle is served, and a damaged one stops the start', async () => {
  const machine = scratchMachine({
    home: { 'project/mine/policy.yaml': naming('mine'), 'project/bad.tar.gz': 'text' },
  });
  await expect(startGateway({ machine, args: ['--policy', 'bad.tar.gz'] })).rejects.toThrow(
    'cannot be read as a policy bundle',
  );
  await machine.hookgate('policy', 'build', 'mine', '-o', 'mine.tar.gz');
  const gateway = await startGateway({ machine, args: ['--policy', 'mine.tar.gz'] });
  const { body } = await gateway.post('/v1/check', {
    tool: 'shell',
    args: { command: 'acme' },
    workspace: machine.project,
  });
  expect(body.findings).toMatchObject([{ rule: 'mine', effect: 'deny' }]);
  expect((await machine.hookgate('policy', 'rules')).stdout).toMatch(/^mine +r$/m);
});

test('a broken edit is loud in the log, the metrics and the status', async () => {
  const gateway = await startGateway({
    state: { 'hookgate.yaml': 'policy: mine', 'mine/policy.yaml': naming('mine') },
  });
  writeFiles(join(gateway.state, 'mine'), { 'policy.yaml': 'mode: loud' });
  await vi.waitFor(async () => expect(await gateway.metrics()).toMatch(/^hookgate_policy_broken 1$/m), {
    timeout: 10_000,
  });
  expect(await gateway.hookgate('policy', 'status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('policy.yaml:1: mode'),
  });
  expect(gateway.output.stdout + gateway.output.stderr).toContain('policy.yaml:1: mode');

  writeFiles(join(gateway.state, 'mine'), { 'policy.yaml': naming('mended') });
  await vi.waitFor(async () => expect(await gateway.metrics()).toMatch(/^hookgate_policy_broken 0$/m), {
    timeout: 10_000,
  });
});

test('cases know the tools of the configuration that the gateway was started with', async () => {
  const machine = scratchMachine({
    home: {
      'gateway.yaml': 'tools: {map: {run: {as: shell, command: line}}}',
      'project/policy.yaml': naming('mine'),
      'project/a_test.yaml': 'cases: [{tool: run, args: {line: acme}, expect: deny, rule: mine}]',
    },
  });
  await (await startGateway({ machine, args: ['--config', '../gateway.yaml'] })).stop();
  expect((await machine.hookgate('policy', 'test', '.')).stdout).toContain('1 passed, 0 failed');
});

test('the cases in docs/policy.md pass with its command rule and its exception', async () => {
  const blocks = [...readFileSync('docs/policy.md', 'utf8').matchAll(/```yaml\n(.*?)```/gs)];
  const example = (key) => blocks.find(([, text]) => text.startsWith(`${key}:`))[1];
  const { hookgate } = scratchMachine({
    home: {
      'project/policy.yaml': example('commands') + example('exceptions'),
      'project/a_test.yaml': example('cases'),
    },
  });
  expect((await hookgate('policy', 'test', '.')).stdout).toContain('2 passed, 0 failed');
});
