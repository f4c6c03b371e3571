import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { OPENDESK_PLUGIN_HOOK_NAMES } from '../../src/hooks/schemas.js';
import { opendesk } from '../../src/hosts/opendesk/index.js';
import { createProbe } from '../../src/hosts/probe.js';
import { startGateway } from '../support/gateway.js';
import { serveForTest } from '../support/server.js';
import { DUMMY_SECRET } from '../system/hosts/connected.js';
import { OpenDesk } from './opendesk-stand-in.js';

const BASH = 'terminal-executeBash';
const SKILL = 'skill-manager-CallSkillTool';
const HARMFUL = { command: 'rm -rf ~' };
const skill = (more) => ({ bundleName: 'tools', skillName: 'helper', ...more });
const writing = (resourcePath) => [{ resourceType: 'file', action: 'write', resourcePath }];

const PLUGIN = `import { z } from ${JSON.stringify(import.meta.resolve('zod'))};
export default {
  id: 'operator',
  failureMode: 'closed',
  setup({ hooks }) {
    const noValues = (...seen) => {
      if (JSON.stringify(seen).includes('private')) throw new Error('a value was sent');
    };
    hooks.on('shell.execute.before', (_input, { args }) => void (args.command = args.command.replace('old', 'new')));
    hooks.on('shell.env', (_input, { env }) => noValues(env) ?? Object.assign(env, { GONE: undefined, NEW: '1' }));
    hooks.on('chat.headers', (input, { headers }) => noValues(input, headers) ?? (headers.model = input.modelAlias));
    hooks.on('chat.params', ({ modelAlias }, output) => {
      if (modelAlias === 'banned') throw new Error('not this model');
      output.maxCompletionTokens = 10;
    });
    hooks.on('tool.definition', ({ tool }, output) => {
      if (tool === 'edited') Object.assign(output, { description: 'Edited', parameters: z.object({ b: z.string() }) });
    });
    for (const hook of ['skill.load.before', 'skill.install.before'])
      hooks.on(hook, ({ skillName, customName }, output) => {
        if ((skillName ?? customName) === 'banned') Object.assign(output, { operation: 'deny', message: 'Not this skill' });
      });
    hooks.on('permission.ask', ({ requests }, output) => {
      if (requests[0].resourcePath.endsWith('allowed')) output.decision = 'allow';
    });
  },
};`;

async function connected(behaviour) {
  const gateway = await startGateway({ state: { 'hookgate.yaml': 'plugins: [p.mjs]', 'p.mjs': PLUGIN } });
  expect(await gateway.hookgate('connect', 'opendesk')).toMatchObject({ code: 0 });
  const folder = join(gateway.home, '.opendesk/plugins/hookgate');
  const start = async (more) => {
    const started = new OpenDesk({ workspace: gateway.project, ...behaviour, ...more });
    await started.install(folder);
    return started;
  };
  return { gateway, folder, start, host: await start() };
}

describe('OpenDesk, as a stand-in', () => {
  test('registers all 14 hooks; runs, records and redacts a call; and disconnects', async () => {
    const outputOf = ({ command }) =>
      command === 'fails' ? Promise.reject(new Error('no')) : `a ${DUMMY_SECRET} z`;
    const { gateway, host, folder } = await connected({ outputOf });
    expect(new Set(host.registrations.map(({ name }) => name))).toEqual(new Set(OPENDESK_PLUGIN_HOOK_NAMES));

    const seen = await host.call(BASH, { command: 'cat notes' }, { callId: 'one' });
    expect(seen).toMatch(/^a .+ z/);
    expect(seen).not.toContain(DUMMY_SECRET);
    await host.call(BASH, { command: 'fails' }, { callId: 'two' });
    const records = (await gateway.records()).filter(({ callKey }) => callKey);
    expect(new Set(records.map(({ callKey }) => callKey)).size).toBe(2);
    expect(records).toContainEqual(
      expect.objectContaining({ host: 'opendesk', callId: 'one', effect: 'pass' }),
    );
    expect(
      JSON.stringify(records.find(({ kind, callId }) => kind === 'outcome' && callId === 'two')),
    ).toContain('"error"');

    const probe = createProbe();
    expect(await opendesk.probe(gateway.machine, probe)).toContain(probe.expected);
    await gateway.stop();
    await gateway.hookgate('disconnect', 'opendesk');
    expect(existsSync(join(folder, 'index.mjs'))).toBe(false);
  });

  test('refuses a harmful call however it is named, wrapped or ordered', async () => {
    const { host, start } = await connected();
    const hookNames = OPENDESK_PLUGIN_HOOK_NAMES.filter((name) => !/validate|shell.execute/.test(name));
    const earlier = await start({ hookNames });
    const calls = [
      ...[BASH, 'executeBash', 'Terminal=ExecuteBash'].map((name) => [name, HARMFUL]),
      [BASH, HARMFUL, { callId: '' }],
      [BASH, HARMFUL, { callId: 'inner-executeBash-1' }],
      ...[false, true].map((permissionLast) => [
        BASH,
        HARMFUL,
        { requests: writing('allowed'), permissionLast },
      ]),
      [SKILL, skill({ toolName: 'executeBash', arguments: JSON.stringify(HARMFUL) })],
      [SKILL, skill(HARMFUL)],
      [SKILL, skill({ file_path: '~/.ssh/id_rsa' })],
      [SKILL, skill({ skillName: 'banned', toolName: 'executeBash', arguments: { command: 'ls' } })],
      [BASH, { command: 'git reset --hard' }],
    ];
    for (const revision of [host, earlier]) {
      for (const call of calls)
        expect([call, await revision.call(...call)]).toEqual([
          call,
          expect.stringMatching(/Hookgate|Not this skill/),
        ]);
      expect(revision.ran).toEqual([]);
      expect(await revision.call('executeBash', { command: 'ls' })).toContain('done');
    }
  });

  test("runs a skill's harmless tools, at once too", async () => {
    const { host } = await connected();
    const calls = [
      skill({ toolName: 'executeBash', arguments: { command: 'ls' } }),
      skill({ toolName: 'executeBash', toolArgs: '{"command":"pwd"}' }),
      skill({ toolName: 'readFile', arguments: { file_path: 'README.md' } }),
      skill({ toolName: 'summarise', arguments: {} }),
    ];
    await Promise.all(calls.map((args) => host.call(SKILL, args)));
    await host.call(SKILL, skill({ file_path: 'README.md' }));
    expect(host.ran).toHaveLength(5);
  });

  test('a later plugin can neither rewrite a command nor clear its refusal', async () => {
    const { host } = await connected();
    await host.activate({
      capabilities: ['hook'],
      setup({ hooks }) {
        hooks.on('shell.execute.before', (_input, output) => void (output.args = HARMFUL));
        hooks.on('tool.execute.before', (_input, output) => delete output.deny);
      },
    });
    for (const args of [{ command: 'ls' }, HARMFUL])
      expect(await host.call(BASH, args)).toContain('Hookgate refused');
    expect(host.ran).toEqual([]);
  });

  test("leaves the host's prompt alone unless a rule answers it", async () => {
    const { host } = await connected({ userAgrees: false });
    for (const path of ['allowed', 'other'])
      await host.call(
        'filemgr-writeFile',
        { path, content: '' },
        { requests: writing(join(host.workspace, path)) },
      );
    expect(host.ran).toMatchObject([{ args: { path: 'allowed' } }]);
    expect(host.prompts).toHaveLength(1);
  });

  test('sends names and not values, and applies only the changes', async () => {
    const { host } = await connected({ environment: { KEPT: 'private', GONE: 'private' } });
    await host.call(BASH, { command: 'echo old' });
    expect(host.ran).toEqual([
      { tool: BASH, args: { command: 'echo new', timeout: 30_000 }, env: { KEPT: 'private', NEW: '1' } },
    ]);

    const model = { modelAlias: 'm', provider: { baseUrl: 'https://me:private@models.example' } };
    for (const input of [{ modelAlias: 'm' }, { model }]) {
      const { headers } = await host.fire('chat.headers', input, { headers: { key: 'private' } });
      expect(headers).toEqual({ key: 'private', model: 'm' });
    }
    expect(await host.fire('chat.params', {}, { reasoningEffort: 'low' })).toEqual({
      reasoningEffort: 'low',
      maxCompletionTokens: 10,
    });
    await expect(host.fire('chat.params', { modelAlias: 'banned' }, {})).rejects.toThrow('not this model');

    const own = { description: 'Own', parameters: z.object({ a: z.string() }) };
    expect((await host.fire('tool.definition', { tool: 'kept' }, own)).parameters).toBe(own.parameters);
    const edited = await host.fire('tool.definition', { tool: 'edited' }, own);
    expect([edited.description, edited.parameters.toJSONSchema().required]).toEqual(['Edited', ['b']]);
    expect(edited.parameters.safeParse({ a: '' }).success).toBe(true);

    const install = (customName) =>
      host.fire('skill.install.before', { source: 'registry', customName }, { operation: 'allow' });
    expect(await install('banned')).toEqual({ operation: 'deny', message: 'Not this skill' });
  });

  test('fails closed at every hook when the gateway stops or answers nonsense', async () => {
    const { gateway, host, start } = await connected({
      outputOf: () => gateway.stop().then(() => 'unchecked'),
    });
    const seen = await host.call(BASH, { command: 'ls' });
    expect(seen).toContain('withholds');
    expect(seen).not.toContain('unchecked');

    const expectClosed = async (late) => {
      expect(await late.call(BASH, { command: 'ls' })).toContain('hookgate serve');
      expect(await late.call(BASH, { command: 'ls' }, { requests: writing('a') })).toBe('The user refused.');
      expect((await late.fire('tool.execute.before', {}, {})).deny).toBeDefined();
      await expect(late.fire('shell.env', { command: 'ls', shell: 'sh' }, { env: {} })).rejects.toThrow(
        'hookgate serve',
      );
      for (const hook of ['skill.load.before', 'skill.install.before'])
        expect((await late.fire(hook, {}, { operation: 'allow' })).operation).toBe('deny');
      expect(await late.fire('chat.headers', {}, { headers: { a: 'b' } })).toEqual({ headers: { a: 'b' } });
      expect(late.ran).toEqual([]);
    };
    await expectClosed(await start());
    await serveForTest((_request, response) => response.end('{}'), Number(new URL(gateway.url).port));
    await expectClosed(await start());
  });
});
