import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { addressOf, sharedMachine } from './accounts.js';
import { programPath } from './programs.js';

const UNIT = 'deploy/systemd/hookgate.service';
const [GATEWAY, DEVELOPER] = [64_101, 64_102];

test('systemd accepts the system unit', () => {
  const { status, stderr } = spawnSync(programPath('systemd-analyze'), ['verify', '--man=no', UNIT], {
    encoding: 'utf8',
  });
  expect({ status, complaints: stderr.match(/.*hookgate.*/g) }).toEqual({ status: 0, complaints: null });
});

test("a developer works against the unit's gateway, which runs under another user id", async () => {
  const { root, directory, account } = sharedMachine();
  const published = directory('run/hookgate', GATEWAY, 0o755);
  const service = account(GATEWAY, 'var/lib/hookgate', { HOOKGATE_STATE_DIR: `${root}/var/lib/hookgate` });
  const command = /^ExecStart=(.*)/m.exec(readFileSync(UNIT, 'utf8'))[1];
  const [program, ...args] = command
    .replace(/--port \d+/, '--port 0')
    .replace('/run/hookgate', published)
    .split(' ');
  const gateway = service.start(program, args);
  const url = await addressOf(gateway);

  const dev1 = account(DEVELOPER, 'home/dev1');
  const login = (token) => dev1.sh(`hookgate login --from ${published}`, token);
  const token = (await service.sh('hookgate tokens issue dev1')).stdout;
  expect(await login(`hookgate_user_${'0'.repeat(64)}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not from this gateway'),
  });
  expect((await login(`\uFEFF${token.trim()}\r\n`)).stdout).toContain(`Logged in to ${url} as dev1`);

  expect(await dev1.sh('hookgate connect gemini-cli && hookgate connect opendesk')).toMatchObject({
    code: 0,
  });
  const doctor = async () => JSON.parse((await dev1.sh('hookgate doctor --json')).stdout);
  expect(await doctor()).toMatchObject({
    ok: true,
    gateway: { url, policyRevision: expect.any(String), problems: [] },
    hosts: [{ status: 'enforcing' }, { status: 'enforcing' }],
  });
  const records = (await service.sh('hookgate audit export')).stdout.trim().split('\n').map(JSON.parse);
  const decisions = records.filter(({ kind }) => kind === 'decision');
  expect(new Set(decisions.map(({ user, userProven }) => `${user} ${userProven}`))).toEqual(
    new Set(['dev1 true']),
  );

  expect((await dev1.sh(`ls ${service.home}`)).stderr).toContain('Permission denied');
  expect((await dev1.sh('hookgate approvals list')).stderr).toContain('Only an administrator');
  expect((await dev1.sh('hookgate serve --port 0')).stderr).toContain('hookgate logout');

  await dev1.sh('mkdir project && cd project && echo text > plain && ln -s ~/.ssh/id_ed25519 notes');
  const check = async (text) => {
    const { effect, input } = JSON.parse(
      (await dev1.sh(`cd project && hookgate check --json '${text}'`)).stdout,
    );
    return [effect, ...input.unknown.map(({ kind }) => kind)];
  };
  expect(await check('cat notes')).toEqual(['pass', 'unseen']);
  expect(await check('git push --force-with-lease')).toEqual(['ask', 'unseen']);
  await dev1.sh('chmod o+x ~');
  expect(await check('cat notes')).toContain('deny');
  expect(await check('cat plain')).toEqual(['pass']);

  await service.sh('hookgate tokens revoke dev1');
  expect(await doctor()).toMatchObject({
    ok: false,
    gateway: { problems: [{ problem: expect.stringContaining('revoked') }] },
  });
  gateway.child.kill();
  await gateway.done;
  expect((await dev1.sh('hookgate check ls')).stderr).toContain('sudo systemctl start hookgate');
  expect((await dev1.sh('hookgate uninstall')).stdout).toContain('logged out');
});
