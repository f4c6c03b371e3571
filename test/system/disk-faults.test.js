import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, expectIntact, expectResumed, refusal, sha256Of, verdict } from '../faults/support.js';
import { launch, scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';

const NOBODY = 65_534;
const isRoot = process.getuid() === 0;

/** Gives the state directory a disk of its own. */
function mountSmallDisk({ state }, skip) {
  writeFiles(state, { '.keep': '' });
  try {
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', state], { stdio: 'pipe' });
  } catch (error) {
    skip(`A tmpfs cannot be mounted here, so only the file size limit is tried: ${error.message}`);
  }
  onTestFinished(() => execFileSync('umount', ['--lazy', state]));
}

async function expectRefusalsUntil(gateway, cause, mend) {
  const passed = [];
  await eventually(async () => {
    const reply = await verdict(gateway);
    if (reply.effect === 'pass') passed.push(reply.callKey);
    expect(reply).toMatchObject(refusal(cause));
  });
  expect((await gateway.get('/readyz')).body.detail).toMatch(cause);
  mend();
  expect((await expectResumed(gateway)).cause).toMatch(cause);
  expect((await gateway.records()).map(({ callKey }) => callKey)).toEqual(expect.arrayContaining(passed));
}

test("a full disk, which also holds the gateway's log, refuses calls until there is room", async ({
  skip,
}) => {
  const machine = scratchMachine();
  mountSmallDisk(machine, skip);
  const filler = join(machine.state, 'filler');
  const fill = () => expect(() => writeFileSync(filler, Buffer.alloc(5 << 20))).toThrow(/ENOSPC/);
  fill();
  await expect(startGateway({ machine })).rejects.toThrow(/hookgate: Cannot .*(no space|full)/);
  rmSync(filler);

  const script = 'exec node "$0" "$@" 2>"$HOOKGATE_STATE_DIR/log"';
  const start = (...args) => launch('/bin/sh', ['-c', script, 'dist/cli.js', ...args], { env: machine.env });
  const gateway = await startGateway({ machine: { ...machine, start } });
  fill();
  // Enough to use up the last block of the log.
  for (let call = 0; call < 20; call++) await verdict(gateway);
  await expectRefusalsUntil(gateway, /disk is full.*free space/, () => rmSync(filler));
});

test('a limit on the size of files does the same', async () => {
  const gateway = await startGateway();
  const limit = (size) => execFileSync('prlimit', [`--pid=${gateway.child.pid}`, `--fsize=${size}:`]);
  expect((await verdict(gateway)).effect).toBe('pass');
  limit(1000);
  await expectRefusalsUntil(gateway, /cannot be written.*free space/, () => limit('unlimited'));
});

/** Root may write anywhere, so it runs a copy of the package as another user. */
function unprivileged(machine) {
  if (!isRoot) return machine;
  const sqlite = ['node_modules/@photostructure/sqlite', 'node_modules/node-gyp-build'];
  for (const path of [
    'dist',
    'policies/default.bundle',
    'package.json',
    'node_modules/@open-policy-agent',
    'node_modules/sprintf-js',
    'node_modules/yaml',
    ...sqlite,
  ])
    cpSync(path, join(machine.root, path), { recursive: true });
  cpSync(process.execPath, join(machine.root, 'node'));
  execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, machine.root]);
  const options = { env: machine.env, cwd: machine.root, uid: NOBODY, gid: NOBODY };
  const start = (...args) => launch(join(machine.root, 'node'), ['dist/cli.js', ...args], options);
  return { ...machine, start, hookgate: (...args) => start(...args).done };
}

test('a state directory that turns read-only loses no record, and stops the next start', async () => {
  const machine = unprivileged(scratchMachine());
  const paths = () => readdirSync(machine.state).map((name) => join(machine.state, name));
  const setMode = (mode) => [machine.state, ...paths()].forEach((path) => chmodSync(path, mode));
  const gateway = await startGateway({ machine });
  setMode(0o500);
  onTestFinished(() => setMode(0o700));
  // The audit is open already, but an approval needs a new file.
  const { callKey } = await verdict(gateway, 'ls', { taskId: 'session' });
  expect(await verdict(gateway, 'npm publish')).toMatchObject(refusal(/Cannot write.*permission denied/));
  expect(await gateway.records('kind=decision')).toMatchObject([{ callKey }, { effect: 'deny' }]);
  await gateway.stop('SIGKILL');

  const digests = () =>
    ['audit.db', 'audit.db-wal', 'audit.key'].map((name) => sha256Of(join(machine.state, name)));
  const before = digests();
  await expect(startGateway({ machine })).rejects.toThrow(/hookgate: .*(readonly|permission denied)/);
  expect(digests()).toEqual(before);
  setMode(0o700);
  const restarted = await startGateway({ machine });
  expect(await restarted.records('kind=decision')).toHaveLength(2);
  await expectIntact(restarted);
});

test('a file system that is mounted read-only stops the start', async ({ skip }) => {
  const machine = scratchMachine();
  mountSmallDisk(machine, skip);
  await (await startGateway({ machine })).stop();
  execFileSync('mount', ['-o', 'remount,ro', machine.state]);
  await expect(startGateway({ machine })).rejects.toThrow(/hookgate: Cannot .*read-only file system/);
});
