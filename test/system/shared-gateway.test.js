import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { addressOf, sharedMachine } from './accounts.js';
import { programPath } from './programs.js';

const UNIT = 'deploy/systemd/hookgate.service';
const [GATEWAY, ANA] = [64_101, 64_102];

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

  const ana = account(ANA, 'home/ana');
  const login = (token) => ana.sh(`hookgate login --from ${published}`, token);
  const token = (await service.sh('hookgate tokens issue ana')).stdout;
  expect(await login(`hookgate_user_${'0'.repeat(64)}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not from this gateway'),
  });
  expect((await login(`\uFEFF${token.trim()}\r\n`)).stdout).toContain(`Logged in to ${url} as ana`);

  expect(await ana.sh('hookgate connect gemini-cli && hookgate connect opendesk')).toMatchObject({ code: 0 });
  const doctor = async () => JSON.parse((await ana.sh('hookgate doctor --json')).stdout);
  expect(await doctor()).toMatchObject({
    ok: true,
    gateway: { url, policyRevision: expect.any(String), problems: [] },
    hosts: [{ status: 'enforcing' }, { status: 'enforcing' }],
  });
  const records = (await service.sh('hookgate audit export')).stdout.trim().split('\n').map(JSON.parse);
  const decisions = records.filter(({ kind }) => kind === 'decision');
  expect(new Set(decisions.map(({ user, userProven }) => `${user} ${userProven}`))).toEqual(
    new Set(['ana true']),
  );

  expect((await ana.sh(`ls ${service.home}`)).stderr).toContain('Permission denied');
  expect((await ana.sh('hookgate approvals list')).stderr).toContain('Only an administrator');
  expect((await ana.sh('hookgate serve --port 0')).stderr).toContain('hookgate logout');

  await ana.sh('mkdir project && cd project && echo text > plain && ln -s ~/.ssh/id_ed25519 notes');
  const check = async (text) => {
    const { effect, input } = JSON.parse(
      (await ana.sh(`cd project && hookgate check --json '${text}'`)).stdout,
    );
    return [effect, ...input.unknown.map(({ kind }) => kind)];
  };
  expect(await check('cat notes')).toEqual(['pass', 'unseen']);
  expect(await check('git push --force-with-lease')).toEqual(['ask', 'unseen']);
  await ana.sh('chmod o+x ~');
  expect(await check('cat notes')).toContain('deny');
  expect(await check('cat plain')).toEqual(['pass']);

  await service.sh('hookgate tokens revoke ana');
  expect(await doctor()).toMatchObject({
    ok: false,
    gateway: { problems: [{ problem: expect.stringContaining('revoked') }] },
  });
  gateway.child.kill();
  await gateway.done;
  expect((await ana.sh('hookgate check ls')).stderr).toContain('sudo systemctl start hookgate');
  expect((await ana.sh('hookgate uninstall')).stdout).toContain('logged out');
});
