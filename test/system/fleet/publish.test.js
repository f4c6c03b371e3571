import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMachine } from '../../support/cli.js';
import { startGateway } from '../../support/gateway.js';
import { writeFiles } from '../../support/scratch.js';
import { programPath } from '../programs.js';
import { fleetOf, hubHasAllOf, succeed, verdict } from './sidecars.js';
import { eventually, startHub, usePostgres } from './support.js';

const postgres = usePostgres();
const opa = programPath('opa');
const forbidding = (program) => `commands: [{name: no_${program}, program: ${program}, reason: r}]`;

/** Two values for one name are an error in Rego, whatever the call. */
const FAILING_RULE = `package hookgate.rules.failing

value := input.user
value := input.home

deny contains "never" if value == "x"
`;

test('a newcomer who invites first is told what to do, and then publishes, promotes, replays and rolls back', async () => {
  const hub = await startHub(await postgres.createDatabase());
  const admin = hub.account;
  writeFiles(admin.project, {
    'one/policy.yaml': forbidding('acme'),
    'one/a_test.yaml': 'cases: [{command: acme, expect: deny}]',
    'two/policy.yaml': forbidding('other'),
    'untrue/policy.yaml': forbidding('other'),
    'untrue/a_test.yaml': 'cases: [{command: acme, expect: deny}]',
    'failing/failing.rego': FAILING_RULE,
  });
  const policy = (...args) => admin.hookgate('policy', ...args, '--key', 'key.pem');
  const gateway = await startGateway();
  const enrol = (invite) => succeed(gateway, 'enroll', hub.url, invite.trim());

  const early = await admin.hookgate('hub', 'invite');
  expect(early.stderr).toContain('hookgate policy key');
  expect(await enrol(early.stdout)).toMatch(/audit only.*new invite/);
  expect((await admin.hookgate('policy', 'key', 'key.pem')).stderr).toContain('1 machine will NOT enforce');
  expect(statSync(join(admin.project, 'key.pem')).mode & 0o777).toBe(0o600);
  expect(await policy('publish', 'one')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/1 test passed.\nRelease 1 /),
    stderr: expect.stringContaining('1 machine will NOT enforce'),
  });
  const views = () =>
    Promise.all([
      succeed(admin, 'hub', 'machines'),
      succeed(admin, 'report', '--hub', '--since', '1h'),
      succeed(gateway, 'policy', 'status'),
    ]);
  for (const view of await views()) expect(view).toContain('audit only');
  expect(await enrol(await succeed(admin, 'hub', 'invite'))).toContain('Release 1');
  for (const view of await views()) expect(view).not.toContain('audit only');
  expect([await verdict(gateway, 'acme'), await verdict(gateway, 'other')]).toEqual(['deny', 'pass']);

  const refused = await Promise.all([
    policy('publish', 'untrue'),
    policy('publish', 'failing', '--opa', opa),
    admin.hookgate('policy', 'key', 'misspelt.pem'),
    admin.hookgate('policy', 'publish', 'two', '--key', 'key.pem.pub'),
  ]);
  expect(refused.map(({ code }) => code)).toEqual([1, 2, 2, 2]);
  expect(refused[1].stderr).toContain('could not be evaluated');

  await hubHasAllOf(hub, gateway);
  const { token } = await hub.ok('/v1/fleet/tokens', { name: 'viewer' });
  const viewer = scratchMachine({ env: { HOOKGATE_HUB_TOKEN: token } });
  const replay = async (name) =>
    JSON.parse(
      (await viewer.hookgate('policy', 'replay', join(admin.project, name), '--hub', hub.url, '--json'))
        .stdout,
    );
  expect(await replay('one')).toMatchObject({ judged: 2, changed: 0 });
  expect((await replay('two')).rules).toMatchObject([
    { rule: 'no_acme', to: 'pass' },
    { rule: 'no_other', to: 'deny' },
  ]);

  const inForce = (serial) =>
    eventually(async () => {
      // A sidecar with records to ship hears of a release at once.
      await verdict(gateway, 'true');
      expect((await fleetOf(gateway)).release.serial).toBe(serial);
    });
  await policy('build', 'two', '-o', 'two.tar.gz');
  await succeed(admin, 'policy', 'verify', 'two.tar.gz', '--key', 'key.pem.pub');
  expect(await policy('publish', 'two.tar.gz', '--ring', 'canary')).toMatchObject({ code: 0, stderr: '' });
  await policy('promote', '2');
  await inForce(3);
  expect(await verdict(gateway, 'acme')).toBe('pass');
  await policy('rollback', '--comment', 'Too lax');
  await inForce(4);
  expect(await verdict(gateway, 'acme')).toBe('deny');
  expect(await succeed(admin, 'policy', 'releases')).toMatch(
    /\n4 +all +\w+ +canary all .* Rollback to 1\. Too lax\n3 +all .*\n2 +canary .*\n1 /,
  );
}, 240_000);

test('break-glass gets past Rego that fails on every call', async () => {
  const gateway = await startGateway({
    state: { 'hookgate.yaml': `policy: own\nopa: ${opa}`, 'own/failing.rego': FAILING_RULE },
  });
  expect(await verdict(gateway, 'ls')).toBe('deny');
  await succeed(gateway, 'break-glass', '--reason', 'It fails');
  expect([await verdict(gateway, 'ls'), await verdict(gateway, 'hookgate unenroll')]).toEqual([
    'pass',
    'deny',
  ]);
});
