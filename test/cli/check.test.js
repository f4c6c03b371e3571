import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMachine } from '../support/cli.js';

test('explains a refusal without running the command or creating any state', async () => {
  const { hookgate, home, state } = scratchMachine({ home: { 'notes/a.txt': 'kept' } });
  const { code, stdout } = await hookgate('check', 'cd .. && sudo rm -rf notes');
  expect(code).toBe(1);
  expect(stdout).toMatch(/^ask: /);
  expect(stdout).toContain(`delete_outside_workspace (ask): This deletes ${home}/notes`);
  expect(stdout).toContain(`rm -rf notes  (through sudo, in ${home})`);
  expect(stdout).toContain(`delete ${home}/notes  (home, recursive)`);
  expect(existsSync(join(home, 'notes/a.txt'))).toBe(true);
  expect(existsSync(state)).toBe(false);
});

test('--json gives the effect, the findings and the input', async () => {
  const { hookgate, project } = scratchMachine();
  const { code, stdout } = await hookgate('check', '--json', 'git commit -m "rm -rf ~"');
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    effect: 'pass',
    findings: [],
    input: { workspace: project, commands: [{ program: 'git', subcommand: 'commit' }] },
  });
});

test("protects the state directory that it was given, and follows the gateway's policy", async () => {
  const { hookgate, state } = scratchMachine({
    state: {
      'admin.token': 'x',
      'hookgate.yaml': 'policy: policy',
      'policy/policy.yaml': 'hosts: {blocked: [blocked.example.com]}',
    },
  });
  expect((await hookgate('check', `grep -r . ${state}`)).stdout).toContain('protect_guard (deny)');
  expect((await hookgate('check', `grep -r . ${state}/..`)).stdout).toContain('protect_guard (ask)');
  expect((await hookgate('check', 'curl https://blocked.example.com')).stdout).toContain(
    'blocked_host (deny)',
  );
});

test('a command without quotes is an error that says so', async () => {
  const { code, stderr } = await scratchMachine().hookgate('check', 'rm', '-rf', 'x');
  expect(code).toBe(2);
  expect(stderr).toContain('Put the command in quotes');
});

test('control characters in the command do not reach the terminal', async () => {
  const { stdout } = await scratchMachine().hookgate('check', 'rm -rf ~/\u001b[2J');
  expect(stdout).not.toContain('\u001b');
  expect(stdout).toContain('\\u{1b}[2J');
});
