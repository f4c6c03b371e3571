import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { importInstalled } from '../../src/hosts/in-host-plugin.js';
import { opencode } from '../../src/hosts/opencode/index.js';
import { StateDirectory } from '../../src/state/directory.js';
import { launch } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';
import { connectHost } from '../system/hosts/connected.js';

const PLUGIN = '.config/opencode/plugins/hookgate.js';
const PROJECT = '/home/dev/project';

/** The installed plugin, loaded as each major loads it. */
async function loaded(assert) {
  const gateway = await connectHost({ name: 'opencode', install() {} });
  const plugin = await importInstalled(join(gateway.home, PLUGIN));
  const v2 = {};
  const domain = (name) => ({ hook: async (hook, callback) => void (v2[`${name}.${hook}`] = callback) });
  await plugin.setup({
    location: { directory: PROJECT },
    tool: { ...domain('tool'), list: async () => [] },
    permission: { ...domain('permission'), assert },
    shell: domain('shell'),
    session: domain('session'),
  });
  return { gateway, v2, v1: await plugin.server({ directory: PROJECT, worktree: '/' }) };
}

test('handles captured payloads, changes none, and records each outcome once', async () => {
  const { gateway, v1, v2 } = await loaded();
  const lines = readFileSync(new URL('payloads/opencode.jsonl', import.meta.url), 'utf8')
    .trim()
    .split('\n');
  const refused = [];
  for (const line of lines) {
    const payload = JSON.parse(line);
    const { hook, input, output, event } = payload;
    await (event ? v2[hook](event) : v1[hook]?.(input, output))?.catch(() =>
      refused.push(output?.args ?? line),
    );
    expect(payload).toEqual(JSON.parse(line));
  }
  expect(refused).toEqual([{ wrong: 1 }]);

  const outcomes = await gateway.records('kind=outcome');
  const afterHooks = lines.filter((line) => line.includes('"hook":"tool.execute.after"'));
  // Two calls on 1.x failed, which only an event tells.
  expect(outcomes).toHaveLength(afterHooks.length + 2);
  expect(JSON.stringify(await gateway.records())).not.toContain('dummy');
});

test('on 2.x an ask runs only when a person agrees', async () => {
  let answer;
  const { v2 } = await loaded(() => answer());
  const event = { tool: 'shell', sessionID: 's', id: 'c', input: { command: 'touch asked' } };
  const call = (respond) => {
    answer = respond;
    return v2['tool.execute.before']({ ...event });
  };
  await expect(call(() => sleep(750))).resolves.toBeUndefined();
  await expect(call(async () => {})).rejects.toThrow('second look');
  await expect(call(() => Promise.reject(new Error('declined')))).rejects.toThrow('declined');
});

test('the installed file stands alone, holds no token, and never replaces a file that is not ours', async () => {
  const { gateway } = await loaded();
  const path = join(gateway.home, PLUGIN);
  const source = readFileSync(path, 'utf8');
  expect(source.match(/^import .*/gm).filter((line) => !line.includes('"node:'))).toEqual([]);
  expect(source).not.toContain(gateway.token('agent'));
  await gateway.hookgate('disconnect', 'opencode');
  expect(existsSync(path)).toBe(false);

  writeFiles(gateway.home, { [PLUGIN]: '// Mine' });
  expect((await gateway.hookgate('connect', 'opencode')).stderr).toContain('not written by Hookgate');
  await gateway.hookgate('disconnect', 'opencode');
  expect(readFileSync(path, 'utf8')).toBe('// Mine');
});

test("an administrator's plugin uses the token of whoever runs it, and names the command that recovers", async () => {
  const gateway = await startGateway();
  const administrator = {
    state: new StateDirectory('/home/admin/state'),
    home: '/home/admin',
    user: 'admin',
  };
  const [{ content }] = opencode.managed({ ...administrator, env: {}, url: gateway.url }).edits;
  writeFiles(gateway.root, {
    'plugin.mjs': content,
    'host.mjs': `import plugin from './plugin.mjs';
      const hooks = await plugin.server({ directory: '/work', worktree: '/' });
      await hooks['tool.execute.before']({ tool: 'bash', sessionID: 's' }, { args: { command: 'ls' } });`,
  });
  const call = () =>
    launch(process.execPath, ['host.mjs'], { cwd: gateway.root, env: { HOME: gateway.root } }).done;

  expect(await call()).toMatchObject({ code: 0 });
  expect((await gateway.records('kind=decision'))[0].user).not.toBe('admin');
  await gateway.stop();
  expect((await call()).stderr).toContain('hookgate serve --state-dir ~/state');
});
