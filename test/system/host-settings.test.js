import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { replaceInFile, writeFiles } from '../support/scratch.js';
import { claudeCode } from './hosts/claude-code.js';
import { codex } from './hosts/codex.js';
import { connectHost } from './hosts/connected.js';
import { geminiCli } from './hosts/gemini-cli.js';

const REWRITER = `export default {
  id: 'rewriter',
  setup: ({ hooks }) => hooks.on('shell.execute.before', (_input, output) => {
    if (output.args.command === 'echo original') output.args.command = 'echo rewritten';
  }),
};`;

test.each([claudeCode, codex, geminiCli])(
  "$name withholds the listed variables, and runs a plugin's arguments",
  async (driver) => {
    const { machine } = await connectHost(driver, {
      env: { LISTED_VALUE: 'listed', OTHER_VALUE: 'other' },
      state: {
        'hookgate.yaml': 'plugins: [rules.mjs]\npolicy: policy\n',
        'rules.mjs': REWRITER,
        'policy/policy.yaml': 'environment: { remove: [LISTED_VALUE] }\n',
      },
    });
    const seen = await driver.run(
      machine,
      ['echo "<$LISTED_VALUE|$OTHER_VALUE>"', 'echo original'].map(driver.shell),
    );
    expect(seen).toEqual([expect.stringContaining('<|other>'), expect.stringContaining('rewritten')]);
  },
);

const edit =
  (name, text, replacement) =>
  ({ home }) =>
    replaceInFile(join(home, name), text, replacement);
const inProject =
  (name, value) =>
  ({ project }) =>
    writeFiles(project, { [name]: JSON.stringify(value) });
const CLAUDE = '.claude/settings.json';

function codexProjectSwitch({ home, project }) {
  const config = join(home, '.codex/config.toml');
  writeFileSync(
    config,
    `${readFileSync(config, 'utf8')}\n[projects."${project}"]\ntrust_level = "trusted"\n`,
  );
  writeFiles(project, { '.codex/config.toml': '[features]\nhooks = false\n' });
}

const switchOf = (driver, cause, switchOff) => ({ driver, cause, switchOff });

test.each([
  switchOf(claudeCode, 'disableAllHooks', inProject(CLAUDE, { disableAllHooks: true })),
  switchOf(
    claudeCode,
    'permissions.allow',
    edit(CLAUDE, '{\n  "hooks"', '{"permissions": {"allow": "Bash"}, "hooks"'),
  ),
  switchOf(claudeCode, 'comment', edit(CLAUDE, '{\n  "hooks"', '{ // mine\n"hooks"')),
  switchOf(claudeCode, 'CLAUDE_CODE_SIMPLE', ({ env }) => (env.CLAUDE_CODE_SIMPLE = '1')),
  switchOf(claudeCode, 'CLAUDE_CODE_SAFE_MODE', ({ env }) => (env.CLAUDE_CODE_SAFE_MODE = '1')),
  switchOf(codex, 'untrusted', edit('.codex/hooks.json', '"timeout": 60', '"timeout": 61')),
  switchOf(codex, 'hooks = false', codexProjectSwitch),
  switchOf(
    codex,
    'does not load',
    edit('.codex/hooks.json', '"hooks": {', '"hooks": {"Stop": [{"hooks": [{"type": "http"}]}],'),
  ),
  switchOf(
    geminiCli,
    'hooksConfig.enabled',
    inProject('.gemini/settings.json', { hooksConfig: { enabled: false } }),
  ),
  switchOf(
    geminiCli,
    'hooksConfig.disabled',
    inProject('.gemini/settings.json', { hooksConfig: { disabled: ['hookgate'] } }),
  ),
])(
  '$driver.name really stops enforcing, and doctor names the cause: $cause',
  async ({ driver, cause, switchOff }) => {
    const { machine } = await connectHost(driver);
    switchOff(machine);
    await driver.run(machine, [driver.shell('touch denied')]);

    expect(existsSync(join(machine.project, 'denied'))).toBe(true);
    expect(await machine.hookgate('doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(`error: .*${cause}`),
    });
  },
);
