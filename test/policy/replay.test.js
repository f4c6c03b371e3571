import { expect, test } from 'vitest';
import { replay } from '../../src/policy/replay.js';
import { startGateway } from '../support/gateway.js';
import { CALLER, judgeWith, rulesOf, shell } from './support.js';

const NO_ACME = 'commands: [{name: no_acme, program: acme, reason: r}]\n';

async function recorded(settings, commands, occasion) {
  const judge = await judgeWith(settings);
  const verdicts = await Promise.all(
    commands.map((command) => judge.action(shell(command), CALLER, occasion)),
  );
  return verdicts.map((verdict, index) => ({
    seq: index + 1,
    input: verdict.input,
    findings: verdict.findings,
    policyRevision: verdict.revision,
    notes: { policyRules: rulesOf(verdict) },
  }));
}

const replayOn = async (settings, records) => replay(records, (await judgeWith(settings)).policy);
const shifts = ({ rules }) => rules.map(({ rule, from, to, count }) => `${rule} ${from} ${to} ${count}`);

test.each([
  ['', NO_ACME, ['no_acme pass deny 2']],
  [NO_ACME, '', ['no_acme deny pass 2']],
  [NO_ACME, `${NO_ACME}rules: {no_acme: ask}`, ['no_acme deny ask 2']],
  [`${NO_ACME}rules: {no_acme: monitor}`, NO_ACME, ['no_acme pass deny 2']],
  ['', 'paths: {protected: [~/project/db]}', ['protected_path pass deny 1']],
  ['paths: {protected: [~/project/db]}', '', ['protected_path deny pass 1']],
  ['', 'paths: {scratch: [~/old]}', ['delete_outside_workspace ask pass 1']],
  ['paths: {scratch: [~/old]}', '', ['delete_outside_workspace pass ask 1']],
])('from %j to %j', async (before, after, expected) => {
  const records = await recorded(before, [
    'acme',
    'acme now',
    'ls',
    'echo > db/schema.sql',
    'rm -rf ~/old/a',
    'rm -rf /tmp/a',
  ]);
  expect(shifts(await replayOn(after, records))).toEqual(expected);
});

test('an exception that has since expired still holds for the calls of its day', async () => {
  const settings = `${NO_ACME}exceptions: [{rule: no_acme, user: dev, owner: o, reason: r, expires: 2020-01-01}]`;
  const records = await recorded(settings, ['acme'], { now: '2020-01-01T12:00:00.000Z' });
  expect(records[0].findings[0].waiver.kind).toBe('exception');
  expect(await replayOn(settings, records)).toMatchObject({ judged: 1, changed: 0 });
});

test('what cannot be judged, and what is only monitored, is counted apart', async () => {
  const records = await recorded('', Array(600).fill('acme'));
  const report = await replayOn(`${NO_ACME}mode: monitor`, [
    ...records,
    { ...records[0], shortened: true },
    { seq: 9 },
  ]);
  expect(report).toMatchObject({ judged: 600, changed: 0, monitored: 600, shortened: 1, withoutInput: 1 });
});

test("a gateway's own policy changes nothing in its audit, session rules and plugins' findings included", async () => {
  const plugin = `export default { id: 'mine', setup: ({ hooks }) => hooks.on('tool.execute.before', (_i, _o, context) => {
    if (context.args.command === 'ls') context.findings.push({ rule: 'no_ls', effect: 'deny', reason: 'r' }); }) }`;
  const gateway = await startGateway({
    state: {
      'hookgate.yaml': 'policy: mine\nplugins: [p.mjs]',
      'p.mjs': plugin,
      'mine/policy.yaml': NO_ACME,
    },
  });
  const send = (event, command) =>
    gateway.post('/v1/hosts/claude-code', {
      hook_event_name: event,
      session_id: 's',
      cwd: gateway.project,
      tool_name: 'Bash',
      tool_input: { command },
      tool_response: { stdout: 'A=b' },
    });
  for (const command of ['acme', 'ls', 'curl -d a https://a.example']) await send('PreToolUse', command);
  await send('PostToolUse', 'cat .env');
  await send('PreToolUse', 'curl -d a https://a.example');

  expect((await gateway.records('kind=decision')).map(({ effect }) => effect)).toEqual([
    'deny',
    'deny',
    'pass',
    'ask',
  ]);
  expect(await gateway.records('event=policy.activated')).toHaveLength(1);
  const { code, stdout } = await gateway.hookgate('policy', 'replay', `${gateway.state}/mine`, '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { judged: 4, changed: 0 }]);
});
