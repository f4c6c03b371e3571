import { existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { serveForTest } from '../support/server.js';

const SETTINGS = '.claude/settings.json';
const OWN = `{
    // mine
    "model": "opus",
    "hooks": {
        "PreToolUse": [
            {
                "hooks": [
                    {
                        "type": "command",
                        "command": "lint"
                    }
                ]
            }
        ]
    }
}
`;

/** A `claude` that only tells its version. */
function pretendVersion({ bin }, version) {
  writeFileSync(join(bin, 'claude'), `#!/bin/sh\necho '${version} (Claude Code)'\n`, { mode: 0o755 });
}

const textOf = ({ home }) => readFileSync(join(home, SETTINGS), 'utf8');
const handlerOf = (machine) => JSON.parse(textOf(machine)).hooks.PreToolUse[0].hooks[0];

test.each([
  ['as typed', OWN, OWN],
  ['with a BOM and CRLF', `\uFEFF${OWN.replaceAll('\n', '\r\n')}`, OWN.replaceAll('\n', '\r\n')],
])(
  'settings %s are kept, connecting can be repeated, and disconnect needs no gateway',
  async (_name, saved, restored) => {
    const gateway = await startGateway({ home: { [SETTINGS]: saved } });
    await gateway.hookgate('connect', 'claude-code');
    pretendVersion(gateway, '2.1.358');
    await gateway.hookgate('connect', 'claude-code');
    const once = textOf(gateway);
    await gateway.hookgate('connect', 'claude-code');
    expect(textOf(gateway)).toBe(once);
    expect(once.match(/v1\/hosts\/claude-code/g)).toHaveLength(4);
    expect(once).toMatch(/\/\/ mine[^]*"lint"/);

    await gateway.stop();
    expect((await gateway.hookgate('disconnect', 'claude-code')).code).toBe(0);
    expect(textOf(gateway)).toBe(restored);
  },
);

test.each(['2.1.295', '2.10.0'])(
  'version %s gets an HTTP hook, in a file that only its owner can read',
  async (version) => {
    const gateway = await startGateway({ home: { [SETTINGS]: '' } });
    pretendVersion(gateway, version);
    await gateway.hookgate('connect', 'claude-code');
    expect(handlerOf(gateway)).toMatchObject({
      type: 'http',
      onFailure: 'block',
      headers: { authorization: `Bearer ${gateway.token('agent')}` },
    });
    expect(statSync(join(gateway.home, SETTINGS)).mode & 0o777).toBe(0o600);
  },
);

test.each([
  ['its folder is a repository', { '.claude/.git/HEAD': '' }],
  ['the home is a repository', { '.git/HEAD': '' }],
  ['its folder is a link', { 'dotfiles/settings.json': '{}' }, 'dotfiles'],
])('the settings get no token when %s', async (_name, home, target) => {
  const gateway = await startGateway({ home });
  if (target) symlinkSync(target, join(gateway.home, '.claude'));
  pretendVersion(gateway, '2.1.358');
  expect((await gateway.hookgate('connect', 'claude-code')).stdout).toContain('Every hook uses curl');
  expect(textOf(gateway)).not.toContain(gateway.token('agent'));
});

test('doctor notices a broken hook for results, and connect a machine without curl', async () => {
  const gateway = await startGateway();
  pretendVersion(gateway, '2.1.358');
  await gateway.hookgate('connect', 'claude-code');
  rmSync(join(gateway.bin, 'curl'));
  expect(await gateway.hookgate('doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('result is withheld'),
  });
  expect((await gateway.hookgate('connect', 'claude-code')).stdout).toContain('result is not withheld');
});

test('an older version gets curl, which holds no token and blocks on anything but our reply', async () => {
  const machine = scratchMachine();
  machine.state = machine.env.HOOKGATE_STATE_DIR = join(machine.root, "it's $HOME é");
  const gateway = await startGateway({ machine });
  pretendVersion(gateway, '2.1.99');
  await gateway.hookgate('connect', 'claude-code');
  expect(textOf(gateway)).not.toContain(gateway.token('agent'));

  const hook = (command) => {
    const input = JSON.stringify({
      hook_event_name: 'PreToolUse',
      tool_name: 'Bash',
      tool_input: { command },
    });
    return launch('/bin/sh', ['-c', handlerOf(gateway).command], { env: gateway.env, input }).done;
  };
  expect(await hook('ls')).toMatchObject({ code: 0, stdout: '{}\n' });
  expect(JSON.parse((await hook('cat ~/.ssh/id_rsa')).stdout).hookSpecificOutput.permissionDecision).toBe(
    'deny',
  );

  await gateway.stop();
  const blocked = { code: 2, stdout: '', stderr: expect.stringContaining('hookgate serve') };
  expect(await hook('ls')).toMatchObject(blocked);
  const { command } = JSON.parse(textOf(gateway)).hooks.PostToolUse[0].hooks[0];
  const { stdout } = await launch('/bin/sh', ['-c', command], { env: gateway.env, input: '{}' }).done;
  expect(JSON.parse(stdout).hookSpecificOutput.updatedToolOutput.stdout).toContain('withheld');
  const nonsense = ['', 'OK', '{"ok":true}', '{"hookSpecificOutput":{"hookEventName":"Pre'];
  await serveForTest((_request, response) => response.end(nonsense.pop()), Number(new URL(gateway.url).port));
  while (nonsense.length > 0) expect(await hook('ls')).toMatchObject(blocked);
});

test.each([
  ['{\n"model": "opus"\n"env": {}}', 'settings.json:3: not valid JSON'],
  ['{"hooks": {"PostToolUse": {}}}', 'hooks.PostToolUse: '],
])('%j is refused and left alone', async (text, message) => {
  const gateway = await startGateway({ home: { [SETTINGS]: text } });
  expect(await gateway.hookgate('connect', 'claude-code')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect(textOf(gateway)).toBe(text);
});

test('with no gateway answering, nothing is connected', async () => {
  const gateway = await startGateway();
  await gateway.stop('SIGKILL');
  expect(await gateway.hookgate('connect', 'claude-code')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('hookgate serve'),
  });
  expect(existsSync(join(gateway.home, SETTINGS))).toBe(false);
});
