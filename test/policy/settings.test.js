import { describe, expect, test } from 'vitest';
import { createToolResolver } from '../../src/hosts/tools.js';
import { NEUTRAL_NAMES } from '../../src/policy/settings.js';
import { CALLER, judgeWith, rulesOf, shell } from './support.js';

const effectOf = async (judge, action, caller, occasion) =>
  (
    await judge.action(
      typeof action === 'string' ? shell(action) : action,
      { ...CALLER, ...caller },
      occasion,
    )
  ).effect;

const KUBECTL = `
commands:
  - name: no_production
    program: kubectl
    options: {--context: prod*}
    reason: Production changes go through the pipeline
`;

describe('command rules', () => {
  test.each([
    ['kubectl get pods --context=production', 'deny'],
    ['kubectl --context prod-eu get pods', 'deny'],
    ['cd /tmp && sudo /usr/bin/kubectl get pods --context "production"', 'deny'],
    ['kubectl get pods --context staging', 'pass'],
    ['kubectl logs prod-api', 'pass'],
    ['echo kubectl --context=production', 'pass'],
  ])('%s: %s', async (command, effect) => {
    expect(await effectOf(await judgeWith(KUBECTL), command)).toBe(effect);
  });

  test.each([
    ['acme db reset --yes', 'ask'],
    ['acme wipe now --yes', 'ask'],
    ['acme --yes --region eu db reset', 'ask'],
    ['acme db reset', 'pass'],
    ['acme db resets --yes', 'pass'],
    ['acme help wipe --yes', 'pass'],
  ])('by subcommand and flag, %s: %s', async (command, effect) => {
    const judge = await judgeWith(
      'commands: [{name: a, program: acme, subcommand: [db reset, wipe], flags: [--yes], effect: ask, reason: r}]',
    );
    expect(await effectOf(judge, command)).toBe(effect);
  });

  test('a value that looks like a number or a boolean is matched as it is written', async () => {
    const judge = await judgeWith(
      'commands: [{name: a, program: acme, args: [0755], options: {--tag: 3.10, --wait: true}, reason: r}]',
    );
    expect(await effectOf(judge, 'acme 0755 --tag 3.10 --wait=true')).toBe('deny');
    expect(await effectOf(judge, 'acme 755 --tag 3.1 --wait=true')).toBe('pass');
  });

  test.each([
    ['program: sudo', 'sudo -u root ls', 'deny'],
    ['program: npx', 'cd web && npx cowsay', 'deny'],
    ['program: sudo', 'echo sudo ls', 'pass'],
    ['program: sudo, args: [make]', 'sudo ls', 'pass'],
    ['program: rm, flags: [-rf]', 'rm -fr build', 'deny'],
    ['program: rm, flags: [-rf]', 'rm -r --force build', 'deny'],
    ['program: rm, flags: [-rf]', 'rm -r build', 'pass'],
    ['program: git, subcommand: [commit, push], flags: [-n]', 'git commit --no-verify', 'deny'],
    ['program: git, subcommand: [commit, push], flags: [-n]', 'git push --no-verify', 'pass'],
    ['program: terraform, subcommand: plan, flags: [-json]', 'terraform plan --json', 'deny'],
    ['program: kubectl, options: {-n: prod}', 'kubectl get pods --namespace=prod', 'deny'],
    ['program: kubectl, options: {-n: prod}', 'kubectl get pods --namespace=test', 'pass'],
    ['program: kubectl, flags: [-nprod]', 'kubectl get pods -n test', 'pass'],
  ])('{%s} gives %s: %s', async (rule, command, effect) => {
    expect(await effectOf(await judgeWith(`commands: [{name: a, ${rule}, reason: r}]`), command)).toBe(
      effect,
    );
  });

  test('only * is special in a pattern', async () => {
    const judge = await judgeWith("commands: [{name: a, program: acme, args: ['a.(b\\E*'], reason: r}]");
    expect(await effectOf(judge, "acme 'a.(b\\E\nmore'")).toBe('deny');
    expect(await effectOf(judge, "acme 'ax(b\\E'")).toBe('pass');
  });
});

test.each([
  ['https://PASTE.example/x', 'deny'],
  ['https://paste.example./x', 'deny'],
  ['https://bücher.example/', 'deny'],
  ['https://api.corp.example/', 'pass'],
  ['http://localhost:3000/', 'pass'],
  ['https://api.corp.example@other.example/', 'ask'],
  ['https://notcorp.example/', 'ask'],
])('hosts, %s: %s', async (url, effect) => {
  const judge = await judgeWith(
    "hosts: {blocked: [Paste.Example, bücher.example], allowed: ['*.corp.example'], unlisted: ask}",
  );
  expect(await effectOf(judge, { tool: 'fetch', urls: [url] })).toBe(effect);
});

test.each([...NEUTRAL_NAMES])('the advice to block %s as %s is true', (name, neutral) => {
  const patch = '*** Begin Patch\n*** Delete File: a\n*** End Patch';
  const args = {
    command: patch,
    patchText: patch,
    file_path: 'a',
    filePath: 'a',
    pattern: 'a',
    url: 'https://a.example',
    prompt: 'https://a.example',
  };
  expect(createToolResolver()(undefined, name, args).tool).toBe(neutral);
});

test('protected and scratch paths reach the facts', async () => {
  const judge = await judgeWith('paths: {protected: [~/project/migrations], scratch: [~/scratch]}');
  expect(await effectOf(judge, { tool: 'write', paths: ['migrations/1.sql'] })).not.toBe('pass');
  expect(await effectOf(judge, 'rm -rf ~/scratch/old')).toBe('pass');
  expect(await effectOf(judge, 'rm -rf ~/other/old')).not.toBe('pass');
});

describe('effects and modes', () => {
  const command = 'kubectl get pods --context=production';

  test.each([
    ['rules: {no_production: ask}', 'ask', [undefined]],
    ['rules: {no_production: off}', 'pass', []],
    ['rules: {no_production: monitor}', 'pass', ['monitor']],
    ['mode: monitor', 'pass', ['monitor']],
    ['mode: monitor\nrules: {no_production: {mode: enforce, effect: ask}}', 'ask', [undefined]],
  ])('%s', async (setting, effect, waivers) => {
    const verdict = await (await judgeWith(KUBECTL + setting)).action(shell(command), CALLER);
    expect(verdict.effect).toBe(effect);
    expect(verdict.findings.map(({ waiver }) => waiver?.kind)).toEqual(waivers);
  });
});

test.each([
  ['', 'deny'],
  ['mode: monitor', 'pass'],
  ['mode: monitor\nrules: {protect_guard: enforce}', 'deny'],
  ['rules: {protect_guard: {mode: off}}', 'pass'],
])('with %j, administering the guard gets %s', async (settings, effect) => {
  expect(await effectOf(await judgeWith(settings), 'hookgate uninstall')).toBe(effect);
});

describe('exceptions', () => {
  const get = 'kubectl get pods --context=production';
  const excepting = (scope, rule = 'no_production') =>
    judgeWith(
      `${KUBECTL}exceptions: [{rule: ${rule}, owner: ops, reason: incident, expires: 2100-01-31, ${scope}}]`,
    );

  test('a use is recorded in the finding, until the end of the last day', async () => {
    const judge = await excepting('user: dev');
    const verdict = await judge.action(shell(get), CALLER, { now: '2100-01-31T23:59:59.999Z' });
    expect(verdict).toMatchObject({
      effect: 'pass',
      findings: [
        {
          effect: 'deny',
          waiver: { kind: 'exception', owner: 'ops', reason: 'incident', expires: '2100-01-31' },
        },
      ],
    });
    expect(await effectOf(judge, get, {}, { now: '2100-02-01T00:00:00.000Z' })).toBe('deny');
  });

  test.each([
    ['deploy.sh', './deploy.sh staging', './deploy.sh production'],
    ['sudo', 'sudo make install', 'sudo make install; sudo ls'],
  ])('for %s, the command can be written with its path or wrapper', async (program, excepted, other) => {
    const judge = await judgeWith(`commands: [{name: a, program: ${program}, reason: r}]
exceptions: [{rule: a, owner: o, reason: r, expires: 2100-01-01, command: ${excepted}}]`);
    expect([await effectOf(judge, excepted), await effectOf(judge, other)]).toEqual(['pass', 'deny']);
  });

  test('every scope must fit', async () => {
    const judge = await excepting('user: dev, workspace: ~/project');
    expect(await effectOf(judge, get, { workspace: '/home/dev/project/api' })).toBe('pass');
    expect(await effectOf(judge, get, { workspace: '/home/dev/project2' })).toBe('deny');
    expect(await effectOf(judge, get, { workspace: undefined })).toBe('deny');
    expect(await effectOf(judge, get, { user: 'other' })).toBe('deny');
  });

  test('an excepted command cannot carry another through', async () => {
    const judge = await excepting('command: kubectl get');
    expect(await effectOf(judge, `${get} | head`)).toBe('pass');
    expect(await effectOf(judge, 'kubectl --context=production get pods')).toBe('pass');
    expect(await effectOf(judge, `${get}; kubectl logs api --context=production`)).toBe('deny');
  });

  test('~ in an excepted command is the home directory', async () => {
    const judge = await excepting('command: kubectl apply -f ~/a.yaml');
    expect(await effectOf(judge, 'kubectl apply -f ~/a.yaml --context prod')).toBe('pass');
  });

  test('an excepted path cannot carry another through', async () => {
    const read = (...paths) => ({ tool: 'read', paths });
    const [rule] = rulesOf(await (await judgeWith('')).action(read('a/.env'), CALLER));
    const judge = await excepting('path: ~/project/a', rule);
    expect(await effectOf(judge, read('a/.env'))).toBe('pass');
    expect(await effectOf(judge, read('a/.env', 'b/.env'))).not.toBe('pass');
    expect(await effectOf(judge, read('a/../b/.env'))).not.toBe('pass');
  });
});

describe('an allow has to cover the whole call', () => {
  test.each([
    ['npm test', 'allow'],
    ['npm test && cat README.md', 'allow'],
    ['cd src && /usr/bin/npm test', 'allow'],
    ['./gradlew check', 'allow'],
    ['acme status', 'allow'],
    ['acme --name status wipe', 'pass'],
    ['env PATH=. npm test', 'not allow'],
    ['for PATH in .; do npm test; done', 'not allow'],
    ['npm test; make install', 'pass'],
    ['npm test $(make install)', 'pass'],
    ['npm test > src/index.ts', 'pass'],
    ['cat /etc/hostname', 'pass'],
    ['npm test; $NEXT', 'not allow'],
    ['sudo npm test', 'not allow'],
    ['./npm test', 'not allow'],
    ['NODE_OPTIONS=--require=./x.js npm test', 'not allow'],
    ['PATH=.; npm test', 'not allow'],
  ])('%s: %s', async (command, expected) => {
    const judge = await judgeWith(`commands:
      - {name: tests, program: npm, subcommand: test, effect: allow, reason: r}
      - {name: moves, program: cd, effect: allow, reason: r}
      - {name: builds, program: ./gradlew, effect: allow, reason: r}
      - {name: looks, program: acme, subcommand: status, effect: allow, reason: r}
      - {name: reads, program: cat, effect: allow, reason: r}`);
    const effect = await effectOf(judge, command, {}, { hook: 'permission.ask' });
    expect(expected === 'not allow' && effect !== 'allow' ? 'not allow' : effect).toBe(expected);
  });
});

describe('policy.yaml as people save it', () => {
  test.each([
    ['a byte order mark and CRLF', { 'policy.yaml': `\ufeff${KUBECTL.replaceAll('\n', '\r\n')}` }],
    ['lines that end in CR', { 'policy.yaml': `# Ours${KUBECTL}`.replaceAll('\n', '\r') }],
    ['another spelling of its name', { 'Policy.YML': KUBECTL }],
    [
      'keys with nothing under them',
      { 'policy.yaml': `---\n${KUBECTL}hosts:\n  # blocked: [a]\nrules:\nexceptions:\ntools:\n  blocked:\n` },
    ],
    ['keywords in capitals', { 'policy.yaml': `${KUBECTL}    effect: DENY\nmode: Enforce\n` }],
    ["an editor's leavings beside it", { 'policy.yaml': KUBECTL, 'policy.yaml~': '{', '.#rule.rego': '{' }],
  ])('%s changes nothing', async (_, files) => {
    expect((await judgeWith(files)).policy.revision).toBe((await judgeWith(KUBECTL)).policy.revision);
  });

  test.each([
    ['hosts:\n  block: [a]', 'policy.yaml:2: hosts.block: unknown key'],
    ['hosts:\n  blocked:\n    - https://a.example/', 'policy.yaml:3: hosts.blocked[0]: give a host name'],
    ['\nrules:\n  no_such: off', 'policy.yaml:3: rules.no_such: there is no rule named no_such'],
    ['rules: {own_variables: off}', "rules.own_variables: Hookgate's own variables are always removed"],
    ['hosts:\n  blocked:\n    - *.example.com', 'policy.yaml:3: *.example.com names no anchor. Put a value'],
    ['mode: enforce\n---\nmode: monitor', 'policy.yaml:2: a second document starts here'],
    ['tools: {blocked: [WebFetch]}', 'tools.blocked[0]: write fetch'],
    ['tools: {blocked: [mcp__docs__*]}', 'MCP tools go under mcp.blocked'],
    [
      "exceptions: [{rule: blocked_tool, owner: o, reason: r, expires: 2100-01-01, path: '~/a/*.env'}]",
      'exceptions[0].path: give a file or a directory, without *',
    ],
    ['rules: {blocked_tool: allow}', 'expected deny, ask, monitor, enforce or off'],
    ['commands: [{name: blocked_tool, program: a, reason: r}]', 'there is already a rule named blocked_tool'],
    ['commands: [{name: a, program: git push, reason: r}]', 'give the name of the program alone'],
    [
      'exceptions: [{rule: blocked_tool, owner: o, reason: r, user: u}]',
      'exceptions[0].expires: give a date',
    ],
    ['exceptions: [{rule: blocked_tool, owner: o, reason: r, expires: 2100-01-01}]', 'needs a scope'],
    [
      'exceptions: [{rule: own_variables, owner: o, reason: r, expires: 2100-01-01, user: u}]',
      'takes no exceptions',
    ],
    [{ 'policy.yaml': Buffer.from('\ufeffmode: enforce', 'utf16le') }, 'cannot be read as UTF-8'],
    [{ 'policy.yaml.txt': '' }, 'has policy.yaml.txt, which is not read'],
    [{ 'policy.yaml': '', 'policy.yml': '' }, 'Keep one'],
    [{ 'README.md': '' }, 'has no policy.yaml and no .rego file'],
  ])('mistake %#: names the cause', async (files, message) => {
    await expect(judgeWith(files)).rejects.toThrow(message);
  });
});

test('Rego without opa says how to get it', async () => {
  await expect(judgeWith({ 'a.rego': 'package hookgate.rules.a' }, { opa: 'no-such-opa' })).rejects.toThrow(
    /"no-such-opa" was not found.*openpolicyagent\.org/,
  );
});
