import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { CLI, launch } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { replaceInFile, writeFiles } from '../support/scratch.js';
import { DUMMY_SECRET } from '../system/hosts/connected.js';

// Each test starts the command line several times.
vi.setConfig({ testTimeout: 120_000 });

const GEMINI = '.gemini/settings.json';
const UNIT = '.config/systemd/user/hookgate.service';
const LISTING = {
  'hookgate.yaml': 'policy: policy\n',
  'policy/policy.yaml': 'environment: { remove: [DEPLOY_VALUE] }\n',
};

function standIn({ bin }, name, script = '') {
  writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
const filesIn = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => name);
const diagnosis = async ({ hookgate }) => JSON.parse((await hookgate('doctor', '--json')).stdout);

test('connect finds the installed hosts, and uninstall undoes it with the gateway down', async () => {
  const gateway = await startGateway({ state: LISTING });
  expect(await gateway.hookgate('connect')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Found no agent host'),
  });

  for (const name of ['codex', 'gemini']) standIn(gateway, name);
  const { code, stdout } = await gateway.hookgate('connect');
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /DEPLOY_VALUE.*Codex is connected.*DEPLOY_VALUE.*Gemini CLI is connected.*service install/s,
  );
  expect(stdout).not.toContain('Claude Code');

  await gateway.stop();
  expect(await gateway.hookgate('uninstall')).toMatchObject({ code: 0 });
  expect(filesIn(gateway.home)).toEqual(['.keep']);
  expect(filesIn(gateway.state).join()).toContain('audit');
});

test('--dry-run and --managed change nothing, and show no secret', async () => {
  const original = `{"mcpServers": {"a": {"env": {"A": "${DUMMY_SECRET}"}}}}`;
  const gateway = await startGateway({ home: { [GEMINI]: original } });
  const { stdout } = await gateway.hookgate('connect', 'gemini-cli', '--dry-run');
  expect(stdout).toMatch(/Would change .*settings.json.*\+.*BeforeTool/s);
  for (const secret of [DUMMY_SECRET, gateway.token('agent')]) expect(stdout).not.toContain(secret);

  const managed = await gateway.hookgate('connect', 'gemini-cli', '--managed');
  expect(JSON.parse(managed.stdout).hooks.BeforeTool).toHaveLength(1);
  expect(readFileSync(join(gateway.home, GEMINI), 'utf8')).toBe(original);
  expect(existsSync(join(gateway.state, 'gemini-cli.headers'))).toBe(false);
});

test("one host's broken settings do not keep another from being connected", async () => {
  const gateway = await startGateway({ home: { '.codex/config.toml': 'not toml' } });
  for (const name of ['codex', 'gemini']) standIn(gateway, name);
  expect(await gateway.hookgate('connect')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not valid TOML'),
    stdout: expect.stringContaining('Gemini CLI is connected'),
  });
  expect(existsSync(join(gateway.home, '.codex/hooks.json'))).toBe(false);
});

test('doctor tells a working hook from one that lets calls through or never reaches the gateway', async () => {
  const gateway = await startGateway();
  const firstProblem = async () => (await diagnosis(gateway)).hosts[0].problems[0].problem;
  expect(await gateway.hookgate('doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('No agent host is connected'),
  });
  await gateway.hookgate('connect', 'gemini-cli');
  expect(await diagnosis(gateway)).toMatchObject({
    ok: true,
    hosts: [{ name: 'gemini-cli', status: 'enforcing' }],
  });

  writeFiles(gateway.state, { 'gemini-cli.headers': 'authorization: Bearer stale\n' });
  expect(await firstProblem()).toMatch(/not judged by the gateway.*401/s);
  replaceInFile(join(gateway.home, GEMINI), 'exit 2', 'exit 0');
  expect(await firstProblem()).toContain('was let through');

  await gateway.stop();
  expect(await diagnosis(gateway)).toMatchObject({
    ok: false,
    gateway: { problems: [{ problem: expect.stringContaining('hookgate serve') }] },
    hosts: [{ status: 'failing' }],
  });
});

test('the command that a refusal names brings back the same policy on the same port', async () => {
  const gateway = await startGateway({
    home: { 'project/rules/policy.yaml': 'environment: { remove: [DEPLOY_VALUE] }\n' },
    args: ['--policy', 'rules'],
  });
  await gateway.hookgate('connect', 'gemini-cli');
  await gateway.stop();

  // Another terminal, which knows nothing of the state directory.
  const terminal = { env: { HOME: gateway.home, PATH: gateway.bin }, cwd: gateway.home };
  const { command } = JSON.parse(readFileSync(join(gateway.home, GEMINI), 'utf8')).hooks.BeforeTool[0]
    .hooks[0];
  const { stderr } = await launch('/bin/sh', ['-c', command], terminal).done;
  const named = /start it with: (.*)/.exec(stderr)[1];
  expect(named).toBe(`hookgate serve --state-dir ${gateway.state}`);
  const { output } = launch(process.execPath, [CLI, ...named.split(' ').slice(1)], terminal);
  await expect.poll(() => output.stdout, { timeout: 60_000 }).toContain(`listening on ${gateway.url}\n`);
  expect(output.stderr).toContain('--fresh');
  expect((await gateway.hookgate('connect', 'gemini-cli')).stdout).toContain('DEPLOY_VALUE');
});

test('doctor reports a policy that did not load again', async () => {
  const gateway = await startGateway({ state: LISTING });
  writeFiles(gateway.state, { 'policy/policy.yaml': 'mode: sometimes\n' });
  await expect
    .poll(() => readFileSync(join(gateway.state, 'policy-status.json'), 'utf8'), { timeout: 20_000 })
    .toContain('failure');
  expect((await diagnosis(gateway)).gateway.problems[0]).toMatchObject({
    level: 'error',
    problem: expect.stringContaining('did not load'),
  });
});

test.runIf(process.platform === 'linux')(
  'service install keeps the options of the last serve, and uninstall removes it',
  async () => {
    const gateway = await startGateway({
      home: { 'project/rules/policy.yaml': '' },
      args: ['--policy', 'rules'],
    });
    const unit = join(gateway.home, UNIT);
    standIn(gateway, 'systemctl', 'echo "Failed to connect to bus" >&2; exit 1');
    expect(await gateway.hookgate('service', 'install')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('connect to bus'),
    });
    expect(existsSync(unit)).toBe(false);

    standIn(gateway, 'systemctl', 'echo "$@" >> "$HOME/calls"');
    expect(await gateway.hookgate('service', 'install')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('takes over'),
    });
    expect(readFileSync(unit, 'utf8')).toContain(
      `"--fresh" "--port" "${new URL(gateway.url).port}" "--policy" "${gateway.project}/rules"`,
    );

    await gateway.hookgate('uninstall');
    expect(existsSync(unit)).toBe(false);
    expect(readFileSync(join(gateway.home, 'calls'), 'utf8').trim().split('\n')).toEqual([
      '--user daemon-reload',
      '--user enable hookgate.service',
      '--user restart hookgate.service',
      '--user disable --now hookgate.service',
    ]);
  },
);
