import { appendFileSync, existsSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { opencode } from '../../src/hosts/opencode/index.js';
import { StateDirectory } from '../../src/state/directory.js';
import { writeFiles } from '../support/scratch.js';
import { serveForTest } from '../support/server.js';
import { connectHost, DUMMY_SECRET } from './hosts/connected.js';
import { opencode1, opencode2 } from './hosts/opencode.js';

const MCP_SERVER = fileURLToPath(new URL('hosts/mcp-server.js', import.meta.url));

const SHAPING = `export default {
  id: 'shaping',
  failureMode: 'closed',
  setup({ hooks }) {
    hooks.on('tool.validate.before', (_input, output) => {
      if (output.args.command === 'echo before') output.args = { command: 'echo rewritten' };
    });
    hooks.on('shell.env', (_input, { env }) => {
      if (JSON.stringify(env).includes('private-value')) throw new Error('a value was sent');
      Object.assign(env, { REMOVED: undefined, ADDED: 'added' });
    });
    hooks.on('chat.headers', (_input, { headers }) => void (headers['x-team'] = 'blue'));
    hooks.on('chat.params', (_input, output) => void (output.maxCompletionTokens = 1234));
    hooks.on('tool.definition', ({ tool }, output) => {
      if (tool === 'read') output.description = 'Reads with care';
    });
    hooks.on('permission.ask', ({ requests }, output) => {
      if (requests[0].resourcePath === 'touch allowed') output.decision = 'allow';
    });
    hooks.on('tool.execute.after', (_input, { result }) => {
      if (result.includes('unscannable-42')) throw new Error('cannot scan this');
    });
  },
};
`;
const shaped = { state: { 'rules.mjs': SHAPING } };

function withMcpServer(machine, note) {
  writeFiles(machine.root, { 'note.txt': note });
  const command = [process.execPath, MCP_SERVER, join(machine.root, 'note.txt')];
  return { config: { mcp: { demo: { type: 'local', command } } } };
}

const problemsOf = ({ machine, url }) =>
  opencode.problems({
    ...machine,
    url,
    state: new StateDirectory(machine.state),
    cwd: machine.project,
    user: 'any',
  });
const errorsOf = (gateway) => problemsOf(gateway).filter(({ level }) => level === 'error');

describe.each([opencode1, opencode2])('$label', (driver) => {
  const mcpCall = (tool) =>
    driver.major === 1
      ? { name: `demo_${tool}`, input: {} }
      : { name: 'execute', input: { code: `return await tools.demo.${tool}({})` } };

  test("applies plugins' changes, withholds an unchecked result, and ignores proxy and HOOKGATE variables", async () => {
    const { machine, url } = await connectHost(driver, shaped);
    const proxied = [];
    const proxy = await serveForTest((request, response) => {
      proxied.push(request.url);
      // The host sends its requests to the mock model this way too.
      if (!/^http:\/\/127\.0\.0\.1:\d+\/v1\/chat\//.test(request.url)) return response.writeHead(502).end();
      const onward = httpRequest(request.url, { method: request.method, headers: request.headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
      request.pipe(onward.on('error', () => response.destroy()));
    });
    const calls = ['echo before', 'echo "${REMOVED-gone} $ADDED $KEPT"', 'echo unscannable-$((6 * 7))'];
    const requests = [];
    const seen = await driver.run(machine, calls.map(driver.shell), {
      requests,
      env: {
        REMOVED: 'private-value',
        KEPT: 'private-value',
        HOOKGATE_STATE_DIR: machine.project,
        HTTP_PROXY: proxy.url,
        http_proxy: proxy.url,
      },
    });

    expect(seen[0]).toContain('rewritten');
    expect(seen[1]).toContain('gone added private-value');
    expect(seen[2]).toContain('withheld');
    expect(seen[2]).not.toContain('unscannable-42');
    // 2.x exempts loopback from the proxy by itself.
    expect(proxied.length > 0).toBe(driver.major === 1);
    expect(proxied.filter((address) => address.startsWith(url))).toEqual([]);
    const [{ headers, body }] = requests;
    expect(headers).toMatchObject({ 'x-team': 'blue', authorization: 'Bearer dummy-provider-key' });
    expect(body.max_tokens ?? body.max_completion_tokens).toBe(1234);
    expect(body.tools.find((tool) => tool.function.name === 'read').function.description).toBe(
      'Reads with care',
    );
  });

  test('records failed calls, and redacts a read, an MCP result and an MCP error, in a resumed session too', async () => {
    const { machine, records } = await connectHost(driver);
    const note = `first ${DUMMY_SECRET} last`;
    writeFiles(machine.project, { 'notes.txt': note });
    const calls = [driver.read('notes.txt'), mcpCall('note'), mcpCall('fail'), driver.read('missing.txt')];
    const options = { ...withMcpServer(machine, note), requests: [] };
    const seen = await driver.run(machine, calls, options);
    const resumed = await driver.run(machine, [], { ...options, args: ['--continue'] });

    for (const text of [...seen.slice(0, 3), resumed[2]]) expect(text).toMatch(/first .+ last/);
    expect(JSON.stringify(options.requests)).not.toContain(DUMMY_SECRET);
    const failed = (await records('kind=outcome')).filter((record) =>
      JSON.stringify(record).includes('"error"'),
    );
    expect(failed.map(({ callId }) => callId)).toEqual(expect.arrayContaining(['call_2', 'call_3']));
  });

  test('--auto does not answer an ask', async () => {
    const { machine } = await connectHost(driver);
    const [seen] = await driver.run(machine, [driver.shell('touch asked')], { args: ['--auto'] });
    expect(existsSync(join(machine.project, 'asked'))).toBe(false);
    expect(seen).toContain('This file needs a second look');
  });

  test('doctor sees whether the host loads the plugin', async () => {
    const gateway = await connectHost(driver);
    expect(errorsOf(gateway)).toEqual([]);
    appendFileSync(join(gateway.home, '.config/opencode/plugins/hookgate.js'), 'throw new Error();\n');
    expect(errorsOf(gateway)).toMatchObject([{ problem: expect.stringContaining('did not load') }]);
  });
});

describe('opencode 2.x alone', () => {
  test("only an explicit allow answers the host's own prompt", async () => {
    const { machine } = await connectHost(opencode2, shaped);
    const calls = ['touch allowed', 'touch other'].map(opencode2.shell);
    await opencode2.run(machine, calls, { config: { permission: { bash: 'ask' } } });
    expect(['allowed', 'other'].map((name) => existsSync(join(machine.project, name)))).toEqual([
      true,
      false,
    ]);
  });

  test("notices that an MCP tool's definition has changed", async () => {
    const { machine, records } = await connectHost(opencode2);
    for (const note of ['short', 'a longer one'])
      await opencode2.run(machine, [opencode2.shell('true')], withMcpServer(machine, note));
    expect(JSON.stringify(await records())).toContain('The definition of the tool demo_note has changed');
  });

  test.each(['-hookgate', '-hook*'])(
    'doctor agrees with the host about a project that lists %s',
    async (entry) => {
      const gateway = await connectHost(opencode2);
      writeFiles(gateway.project, { 'opencode.json': JSON.stringify({ plugins: [entry] }) });
      await opencode2.run(gateway.machine, [opencode2.shell('touch denied')]);
      const unguarded = existsSync(join(gateway.project, 'denied'));
      expect(errorsOf(gateway).length > 0).toBe(unguarded);
    },
  );
});
