import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { serveForTest } from '../support/server.js';

const LS = { tool: 'shell', args: { command: 'ls' } };

test('the first start says what to do next, and keeps its state private', async () => {
  const gateway = await startGateway();
  await gateway.post('/v1/calls/before', LS);
  expect(gateway.output.stdout).toContain('hookgate connect');
  expect(gateway.output.stdout + gateway.output.stderr).not.toContain(gateway.token('agent'));
  const open = ['.', ...readdirSync(gateway.state)].filter(
    (name) => statSync(join(gateway.state, name)).mode & 0o077,
  );
  expect(open).toEqual([]);
});

test('a busy port gets a plain message', async () => {
  const { port } = await serveForTest(() => {});
  expect(await scratchMachine().hookgate('serve', '--port', String(port))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`hookgate: Port ${port} on 127.0.0.1 is already in use`),
  });
});

test('a second gateway on the same state is turned away, until the first is gone, even by kill -9', async () => {
  const first = await startGateway();
  const second = await first.hookgate('serve', '--port', '0');
  expect(second).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^hookgate: A gateway is already running/),
  });
  expect(second.stderr).toContain(first.url);
  await first.post('/v1/calls/before', LS);
  const token = first.token('agent');
  await first.stop('SIGKILL');

  const third = await startGateway({ machine: first.machine });
  expect(third.token('agent')).toBe(token);
  expect(await third.records('tool=shell')).toHaveLength(1);
});

test('a shutdown answers and records the call in flight, then runs cleanups', async () => {
  const plugin = `export default { id: 'slow', setup({ hooks }) {
    hooks.on('tool.execute.before', () => { console.log('entered'); return new Promise((done) => setTimeout(done, 300)); });
    setInterval(() => {}, 1000);
    return () => console.log('cleaned up');
  } };`;
  const gateway = await startGateway({
    state: { 'hookgate.yaml': 'plugins: [slow.mjs]', 'slow.mjs': plugin },
  });
  const reply = gateway.post('/v1/calls/before', LS);
  await vi.waitUntil(() => gateway.output.stdout.includes('entered'), { timeout: 10_000, interval: 5 });
  expect(await gateway.stop()).toMatchObject({ code: 0, stdout: expect.stringContaining('cleaned up') });
  expect((await gateway.hookgate('audit', 'export')).stdout).toContain((await reply).body.callKey);
});

test('a damaged memory of the last start is named, and --fresh replaces it', async () => {
  const machine = scratchMachine({ state: { 'last-serve.json': '{"v":1,"opt' } });
  expect(await machine.hookgate('serve')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^hookgate: Cannot read \S+last-serve.json.*--fresh/),
  });
  await (await startGateway({ machine, args: ['--fresh'] })).stop();
  expect((await machine.hookgate('scan')).code).toBe(0);
});

describe('hookgate.yaml', () => {
  test.each([
    ['# comment\n\nplugin: [a.js]', 'hookgate.yaml:3: plugin: unknown key'],
    ['logLevel: info\nport: http', 'hookgate.yaml:2: port: '],
    ['plugins:\n  - path: .\n    option: {}', 'hookgate.yaml:3: plugins[0].option: unknown key'],
    ['plugins:\n  - .\n  - missing.js', /hookgate.yaml:3: plugins\[1\]\S*: \S+missing.js does not exist/],
    ['port: 1\nport: 2', 'hookgate.yaml:2: Map keys must be unique'],
    ['plugins:\n\t- a.js', 'hookgate.yaml:2: Tabs'],
    ['audit:\n\tretentionDays: 1\nport: 1', 'hookgate.yaml:2: Tabs'],
    ['port:\u00a01\nlogLevel: info', 'hookgate.yaml:1: this line has a no-break space'],
    [Buffer.from('\uFEFFport: 1', 'utf16le'), 'hookgate.yaml cannot be read as UTF-8'],
  ])('%j stops the start', async (text, message) => {
    const { code, stderr } = await scratchMachine({ state: { 'hookgate.yaml': text } }).hookgate(
      'serve',
      '--port',
      '0',
    );
    expect(stderr).toMatch(message);
    expect(code).toBe(2);
  });

  test.each(['', '\uFEFF# nothing\r\n\r\n---\r\nlogLevel: WARN\r\nplugins:\r\n  # - a.js\r\n'])(
    '%j loads',
    async (text) => {
      const gateway = await startGateway({ state: { 'hookgate.yaml': text } });
      expect((await gateway.get('/readyz')).status).toBe(200);
    },
  );

  test('is never taken from the workspace', async () => {
    const gateway = await startGateway({ home: { 'project/hookgate.yaml': 'not: valid' } });
    expect((await gateway.get('/readyz')).status).toBe(200);
  });
});

describe("an operator's plugins", () => {
  const SDK = '@bitclub.ai/opendesk-plugin-sdk';
  const body = (id) => `definePlugin({ id: '${id}', capabilities: ['hook'], setup(ctx) {
    ctx.hooks.on('chat.headers', (_input, output) => { output.headers[ctx.pluginId] = ctx.options.value ?? String(OPENDESK_PLUGIN_HOOK_NAMES.length); });
  } })`;

  test('load unchanged as modules, CommonJS and folders, in order, from beside --config', async () => {
    const names = '{ definePlugin, OPENDESK_PLUGIN_HOOK_NAMES }';
    const machine = scratchMachine({
      home: {
        'etc/gateway.yaml': 'plugins:\n- a.js\n- ./b.cjs\n- ~/etc/c.mjs\n- {path: d, options: {value: set}}',
        'etc/a.js': `import ${names} from '${SDK}'; export default ${body('a')};`,
        'etc/b.cjs': `const ${names} = require('${SDK}'); exports.default = ${body('b')};`,
        'etc/c.mjs': `import ${names} from 'hookgate'; export default ${body('c')};`,
        'etc/d/opendesk.plugin.json': '{"schemaVersion": 1, "id": "d", "entry": "lib/d.mjs"}',
        'etc/d/lib/d.mjs': `import ${names} from '${SDK}'; export default ${body('d')};`,
      },
    });
    const gateway = await startGateway({ machine, args: ['--config', '../etc/gateway.yaml'] });
    const { output } = (await gateway.post('/v1/hooks/chat.headers', { input: {} })).body;
    expect(Object.entries(output.headers)).toEqual([
      ['a', '14'],
      ['b', '14'],
      ['c', '14'],
      ['d', 'set'],
    ]);
  });

  test.each([
    [
      "export default { id: 'p', setup: ({ hooks }) => hooks.on('tool.before', () => {}) };",
      'plugin.hook_unknown:tool.before',
    ],
    ['export const id = 1;', 'no default export'],
    ['export default {', 'Unexpected end of input'],
  ])('%s stops the start', async (source, message) => {
    const machine = scratchMachine({ state: { 'hookgate.yaml': 'plugins: [p.mjs]', 'p.mjs': source } });
    const { code, stderr } = await machine.hookgate('serve', '--port', '0');
    expect(stderr).toContain(message);
    expect(stderr).toContain('p.mjs');
    expect(code).toBe(2);
  });
});
