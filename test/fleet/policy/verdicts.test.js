import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inProcess } from '../../../src/embed/index.js';
import { createToolResolver } from '../../../src/hosts/tools.js';
import { createJudge } from '../../../src/policy/index.js';
import { replay } from '../../../src/policy/replay.js';
import { CALLER, judgeWith, shell } from '../../policy/support.js';
import { startGateway } from '../../support/gateway.js';
import { serveForTest } from '../../support/server.js';
import { enrolledState, NO_ACME } from './support.js';

const policyOf = async (settings) => (await judgeWith(settings)).policy;
const judgeOf = (local, fleet) => createJudge({ policy: { current: local }, fleet: { current: fleet } });
const both = async (local, fleet) => judgeOf(await policyOf(local), await policyOf(fleet));
const said = ({ findings }) =>
  findings.map(({ rule, effect, source = 'local' }) => `${rule} ${effect} ${source}`);

const SETTINGS = [
  '',
  NO_ACME,
  `${NO_ACME}mode: monitor`,
  `${NO_ACME}rules: {no_acme: ask, git_discard: off}`,
  `${NO_ACME}exceptions: [{rule: no_acme, user: dev, owner: o, reason: r, expires: 2999-01-01}]`,
  'commands: [{name: no_acme, program: acme, effect: allow, reason: r}]',
  'paths: {scratch: [~/old]}',
  'paths: {protected: [~/project/db]}',
];
const COMMANDS = ['acme', 'ls', 'git reset --hard', 'rm -rf ~/old/a', 'echo > db/a.sql'];

test('together they give the stronger of what each gives alone, and either replays exactly', async () => {
  const judges = await Promise.all(SETTINGS.map((settings) => judgeWith(settings)));
  const anyJudge = fc.nat(judges.length - 1);
  const commands = fc.subarray(COMMANDS, { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(anyJudge, anyJudge, commands, async (one, other, parts) => {
    const [local, fleet, action] = [judges[one], judges[other], shell(parts.join('; '))];
    const alone = [(await local.action(action, CALLER)).effect, (await fleet.action(action, CALLER)).effect];
    const verdict = await (await judgeOf(local.policy, fleet.policy)).action(action, CALLER);
    expect(verdict.effect).toBe(['deny', 'ask', 'allow', 'pass'].find((effect) => alone.includes(effect)));

    const record = {
      ...verdict,
      seq: 1,
      policyRevision: verdict.revision,
      fleetRevision: verdict.fleet.revision,
      fleetInput: verdict.fleet.input,
      notes: { policyRules: verdict.findings.map(({ rule }) => rule) },
    };
    expect(await replay([record], local.policy)).toMatchObject({ judged: 1, changed: 0 });
    expect(await replay([record], fleet.policy, { replaces: 'fleet' })).toMatchObject({
      judged: 1,
      changed: 0,
    });
  });
  await fc.assert(property, { seed: 8, numRuns: 400 });
});

test.each([
  [NO_ACME, NO_ACME, ['no_acme deny both']],
  [`${NO_ACME}mode: monitor`, NO_ACME, ['no_acme deny fleet']],
  [NO_ACME, `${NO_ACME}mode: monitor`, ['no_acme deny local']],
])('the same finding is shown once: %j and %j', async (local, fleet, expected) => {
  expect(said(await (await both(local, fleet)).action(shell('acme'), CALLER))).toEqual(expected);
});

test.each([
  ['Bash', { as: 'other' }, { command: 'acme' }, 'deny'],
  ['Bash', { as: 'shell', command: 'description' }, { command: 'acme', description: 'ls' }, 'deny'],
  ['run', { as: 'shell', command: 'script' }, { script: 'acme' }, 'deny'],
  ['deploy', { as: 'list' }, { path: '.' }, 'deny'],
  ['Bash', { as: 'shell', command: 'script' }, { script: 'ls' }, 'pass'],
])('a local mapping of %s as %j hides nothing from the fleet', async (name, mapping, args, effect) => {
  const judge = await both('', `${NO_ACME}tools: {blocked: [deploy]}`);
  const action = createToolResolver({ map: { [name]: mapping } })('claude-code', name, args);
  expect((await judge.action(action, CALLER)).effect).toBe(effect);
});

test("only the fleet's policy reserves approvals, and only its asks", async () => {
  const asks = `${NO_ACME}rules: {no_acme: ask}\n`;
  const approvers = async (local, fleet) =>
    (await (await both(local, fleet)).action(shell('acme'), CALLER)).findings.map(({ approver }) => approver);
  expect(await approvers(asks, `${asks}fleet: {reservedApprovals: [no_acme]}`)).toEqual(['hub']);
  expect(await approvers('', `${asks}fleet: {reservedApprovals: ['*']}`)).toEqual(['hub']);
  expect(await approvers('', `${NO_ACME}fleet: {reservedApprovals: ['*']}`)).toEqual([undefined]);
  expect(await approvers(`${asks}fleet: {reservedApprovals: ['*']}`, asks)).toEqual([undefined]);
  await expect(policyOf('fleet: {reservedApprovals: [no_acm]}')).rejects.toThrow('no rule named no_acm');
});

test('with the hub away, the gateway and check enforce the stored release, or refuse without it', async () => {
  const hub = await serveForTest((_request, response) => response.writeHead(503).end());
  const fleet = `${NO_ACME}environment: {set: {PROXY: fleet}}\nchat: {headers: {X-Team: fleet}, maxOutputTokens: 50}`;
  const local = `paths: {scratch: [~/old]}\nenvironment: {remove: [PROXY], set: {OWN: local}}\nchat: {headers: {x-team: local}, maxOutputTokens: 90}`;
  const gateway = await startGateway({
    state: {
      ...(await enrolledState(fleet, hub.url)),
      'hookgate.yaml': 'policy: own',
      'own/policy.yaml': local,
    },
  });
  const call = { tool: 'shell', args: { command: 'acme; rm -rf ~/old/a' }, workspace: gateway.project };
  const { body: checked } = await gateway.post('/v1/check', call);
  expect(said(checked).toSorted()).toEqual(['delete_outside_workspace ask fleet', 'no_acme deny fleet']);
  expect((await gateway.post('/v1/calls/before', call)).body.effect).toBe('deny');
  const [record] = await gateway.records('kind=decision');
  const [{ details }] = await gateway.records('event=fleet.policy_activated');
  expect(record).toMatchObject({ findings: checked.findings, fleetRevision: details.revision });
  expect([record.input, record.fleetInput].map(({ files }) => files[0].location)).toEqual([
    'temporary',
    'home',
  ]);
  expect(await gateway.metrics()).toContain(`hookgate_fleet_policy_serial{revision="${details.revision}"} 1`);

  const output = async (hook, input) => (await gateway.post(`/v1/hooks/${hook}`, { input })).body.output;
  const command = { taskId: 't', callId: 'c', command: 'ls', cwd: '/', shell: 'bash' };
  expect((await output('shell.env', command)).env).toMatchObject({ PROXY: 'fleet', OWN: 'local' });
  const chat = { taskId: 't', modelAlias: 'm' };
  expect(Object.values((await output('chat.headers', chat)).headers)).toEqual(['fleet']);
  expect((await output('chat.params', chat)).maxCompletionTokens).toBe(50);

  await gateway.stop();
  const offline = await gateway.hookgate('check', '--json', call.args.command);
  expect(JSON.parse(offline.stdout).findings).toEqual(checked.findings);

  const gate = await inProcess({ stateDir: gateway.state, workspace: gateway.project });
  const embedded = await gate.check('shell', { command: 'acme' }).finally(() => gate.close());
  expect(said(embedded)).toEqual(['no_acme deny fleet']);

  rmSync(join(gateway.state, 'fleet-release.json'));
  const problem = expect.stringContaining('fleet-release.json: it is missing');
  expect(await gateway.hookgate('check', 'ls')).toMatchObject({ code: 2, stderr: problem });
  const again = await startGateway({ machine: gateway.machine });
  const { body } = await again.post('/v1/calls/before', { ...call, args: { command: 'ls' } });
  expect(body).toMatchObject({ effect: 'deny', message: problem });
  expect((await again.get('/readyz')).status).toBe(503);
  expect((await again.post('/v1/break-glass', { reason: 'r' }, { role: 'admin' })).status).toBe(503);
  expect(await again.records('event=fleet.policy_missing')).toHaveLength(1);
});
