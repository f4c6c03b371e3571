import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from '@decimalturn/toml-patch';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { claudeCode } from '../../src/hosts/claude-code/index.js';
import { codex } from '../../src/hosts/codex/index.js';
import { applyEdit, changesFile } from '../../src/hosts/file-edits.js';
import { geminiCli } from '../../src/hosts/gemini-cli/index.js';
import { StateDirectory } from '../../src/state/directory.js';
import { scratchMachine } from '../support/cli.js';
import { replaceInFile, writeFiles } from '../support/scratch.js';

function account(files = {}, withheldVariables = ['DEPLOY_VALUE']) {
  const { root, home, project, env } = scratchMachine({ home: files });
  const state = new StateDirectory(join(home, 'state'));
  const connection = {
    state,
    user: 'dev',
    home,
    env,
    cwd: project,
    systemRoot: root,
    url: 'http://127.0.0.1:1',
    withheldVariables,
  };
  const apply = ({ edits }) => edits.filter(changesFile).map((edit) => (applyEdit(edit), edit.path));
  return {
    connection,
    apply,
    connect: (host) => apply(host.connect(connection)),
    disconnect: (host) => apply(host.disconnect(connection)),
    read: (name) => (existsSync(join(home, name)) ? readFileSync(join(home, name), 'utf8') : undefined),
    errors: async (host) =>
      (await host.problems(connection))
        .filter(({ level }) => level === 'error')
        .map(({ problem }) => problem),
  };
}

const CONFIG = '.codex/config.toml';
const GEMINI = '.gemini/settings.json';

describe.each(
  [
    [claudeCode, '.claude/settings.json'],
    [codex, '.codex/hooks.json'],
    [geminiCli, GEMINI],
  ].map(([host, file]) => ({ host, file })),
)('$host.name', ({ host, file }) => {
  test('connecting again changes nothing, and disconnecting leaves nothing', async () => {
    const user = account();
    const written = user.connect(host);
    expect(host.isConnected(user.connection)).toBe(true);
    expect(await user.errors(host)).toEqual([]);
    expect(user.connect(host)).toEqual([]);
    user.disconnect(host);
    expect(written.filter(existsSync)).toEqual([]);
  });

  test("the hooks' command lines never change, because Codex would stop trusting them", () => {
    const user = account();
    user.connect(host);
    expect(user.read(file).replaceAll(user.connection.home, '~')).toMatchSnapshot();
  });

  test('managed hooks hold no token, serve any account, and replace the user-level ones', async () => {
    const user = account({}, []);
    user.connect(host);
    const plan = host.managed(user.connection);
    expect(plan.edits[0].content).toContain('@$HOME');
    expect(plan.edits[0].content).not.toMatch(/hookgate_agent_|hookgate-test-/);

    user.apply(plan);
    user.connect(host);
    expect(user.read(file)).toBeUndefined();
    expect(user.read(`state/${host.name}.headers`)).toContain('Bearer');
    expect(host.isConnected(user.connection)).toBe(true);
    expect(await user.errors(host)).toEqual([]);
  });

  test('a lost hook and a narrowed one are errors', async () => {
    const user = account();
    user.connect(host);
    const { hooks } = JSON.parse(user.read(file));
    delete hooks.PostToolUse;
    delete hooks.AfterTool;
    (hooks.PreToolUse ?? hooks.BeforeTool)[0].matcher = 'Bash';
    writeFiles(user.connection.home, { [file]: JSON.stringify({ hooks }) });
    expect(await user.errors(host)).toEqual([
      expect.stringContaining('matcher'),
      expect.stringContaining('has lost'),
    ]);
  });
});

describe("Codex's config.toml", () => {
  const TOP = [
    '# mine',
    'model = "a" # why',
    'features = { apps = false }',
    'analytics.enabled = false',
    'big = 1_000',
    "notes = '''\nx\n'''",
  ];
  const ENVIRONMENT = [
    '',
    '[shell_environment_policy]\n# kept\ninherit = "all"',
    '[shell_environment_policy]\nexclude = ["MINE"]',
    '[shell_environment_policy]\nexclude = ["DEPLOY_VALUE"]',
    '[shell_environment_policy.filters]\nMINE = "exclude"',
    'shell_environment_policy = { inherit = "all" }',
    'shell_environment_policy.inherit = "all"',
  ];
  const TABLES = [
    '[projects."/a b"]\ntrust_level = "trusted"',
    '[hooks.state."/x:stop:0:0"]\ntrusted_hash = "sha256:1"',
    '[[hooks.Stop]]\nhooks = []',
    '[[skills.config]]\npath = "a" # last',
  ];

  test('comes back from connect and disconnect with its values and comments', () => {
    const user = account();
    const shape = [
      fc.subarray(TOP),
      fc.constantFrom(...ENVIRONMENT),
      fc.subarray(TABLES),
      fc.constantFrom('\n', '\r\n'),
      fc.boolean(),
    ];
    fc.assert(
      fc.property(...shape, (top, environment, tables, eol, ended) => {
        const original = ([...top, environment, ...tables].join('\n') + (ended ? '\n' : '')).replaceAll(
          '\n',
          eol,
        );
        writeFiles(user.connection.home, { [CONFIG]: original });
        user.connect(codex);
        expect(JSON.stringify(parse(user.read(CONFIG)).shell_environment_policy)).toContain('DEPLOY_VALUE');
        user.disconnect(codex);
        const restored = user.read(CONFIG) ?? '';
        expect(parse(restored)).toEqual(parse(original));
        expect(restored.match(/#.*/g)).toEqual(original.match(/#.*/g));
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test('is refused when it is not TOML, without quoting it', () => {
    expect(() => account({ [CONFIG]: 'a = 1\ntoken = private' }).connect(codex)).toThrow(
      /config.toml: not valid TOML \(2, \d+\)\. Nothing/,
    );
  });

  test("keeps the trust of the user's hooks that move up when ours is removed", () => {
    const user = account({}, []);
    user.connect(codex);
    const { hooks } = JSON.parse(user.read('.codex/hooks.json'));
    hooks.PreToolUse.push({ hooks: [{ type: 'command', command: 'lint' }] });
    const key = (group) => `${user.connection.home}/.codex/hooks.json:pre_tool_use:${group}:0`;
    writeFiles(user.connection.home, {
      '.codex/hooks.json': JSON.stringify({ hooks }),
      [CONFIG]: `${user.read(CONFIG)}\n[hooks.state."${key(1)}"]\ntrusted_hash = "sha256:theirs"\n`,
    });
    user.disconnect(codex);
    expect(parse(user.read(CONFIG))).toEqual({
      hooks: { state: { [key(0)]: { trusted_hash: 'sha256:theirs' } } },
    });
  });

  test('has a disabled hook reported, and enabled again by connect', async () => {
    const user = account();
    user.connect(codex);
    replaceInFile(join(user.connection.home, CONFIG), 'trusted_hash', 'enabled = false\ntrusted_hash');
    expect(await user.errors(codex)).toEqual([expect.stringContaining('disabled')]);
    user.connect(codex);
    expect(await user.errors(codex)).toEqual([]);
  });
});

test("Gemini CLI's own list of variables, and comments, outlive ours", () => {
  const original = `{
  // mine
  "security": {
    "environmentVariableRedaction": {
      "enabled": false,
      "blocked": [
        "MINE"
      ]
    }
  }
}
`;
  const user = account({ [GEMINI]: original }, ['MINE', 'OLD']);
  user.connect(geminiCli);
  user.connection.withheldVariables = ['NEW'];
  user.connect(geminiCli);
  expect(user.read(GEMINI).replaceAll(/\s/g, '')).toContain('"enabled":true,"blocked":["MINE","NEW"]');
  user.disconnect(geminiCli);
  expect(user.read(GEMINI)).toBe(original);
});

test.each([
  [
    claudeCode,
    'etc/claude-code/managed-settings.json',
    '{"allowManagedHooksOnly": true}',
    'allowManagedHooksOnly',
  ],
  [codex, 'etc/codex/requirements.toml', 'allow_managed_hooks_only = true', 'allow_managed_hooks_only'],
  [geminiCli, 'etc/gemini-cli/settings.json', '{"hooksConfig": {"enabled": false}}', 'hooksConfig.enabled'],
])("an administrator's off switch is an error (%#)", async (host, path, content, name) => {
  const user = account();
  user.connect(host);
  writeFiles(user.connection.systemRoot, { [path]: content });
  expect(await user.errors(host)).toEqual([expect.stringContaining(name)]);
});
