import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMachine } from '../support/cli.js';
import { startGateway } from '../support/gateway.js';
import { generated, PLANTED, TOKENS } from '../support/secrets.js';
import { eventually, expectIntact, shell } from './support.js';

const filler = (characters) => 'Nothing to see in this line.\n'.repeat(characters / 29);
const processorSeconds = async (gateway) =>
  Number(/^hookgate_process_cpu_seconds_total (.+)/m.exec(await gateway.metrics())[1]);

test('no secret is kept from arguments or results, whatever their size', async () => {
  const gateway = await startGateway({ state: { 'hookgate.yaml': 'logLevel: debug' } });
  const planted = PLANTED.map(({ text }) => text);
  const echoed = generated(32, 'echoed');
  const replies = [];
  for (const size of [0, 20_000, 300_000, 2_200_000]) {
    const text = [echoed, ...planted, filler(size), ...planted, `TOKEN=${echoed}`].join('\n');
    const rows = [...planted, filler(size)].map((line) => ({ type: 'text', text: line }));
    const calls = [
      { tool: 'write', args: { path: 'notes.txt', content: text }, result: text },
      { ...shell(`cat > notes.txt <<'END'\n${text}\nEND`), status: 'error', result: text },
      { host: 'claude-code', tool: 'mcp__notes__put', args: { text, rows }, resultObject: { echoed, rows } },
    ];
    for (const call of calls.map((each) => ({ ...each, cwd: gateway.project, canPrompt: true }))) {
      replies.push((await gateway.post('/v1/calls/before', call)).body);
      const { body } = await gateway.post('/v1/calls/after', call);
      expect(body).toMatchObject({ changed: true, withheld: false });
      const seen = JSON.stringify(body);
      expect(Object.values(TOKENS).filter((token) => seen.includes(token))).toEqual([]);
    }
  }
  const metrics = await gateway.metrics();
  const { stderr } = await gateway.stop();
  const files = readdirSync(gateway.state, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
  const kept = [...files, metrics, stderr, JSON.stringify(replies)].join('\n');
  expect(kept).toContain('REDACTED_github-token_');
  expect([echoed, ...PLANTED.map(({ secret }) => secret)].filter((secret) => kept.includes(secret))).toEqual(
    [],
  );
});

test('a file made of nothing but secrets is written and reported at the cost of a plain one', async () => {
  const gateway = await startGateway();
  const call = {
    tool: 'write',
    args: { path: 'a.txt', content: 'pwd=x '.repeat(1e6) },
    cwd: gateway.project,
  };
  const before = await processorSeconds(gateway);
  expect((await gateway.post('/v1/calls/before', call)).body.effect).toBe('pass');
  expect((await gateway.post('/v1/calls/after', { ...call, result: 'ok' })).body.withheld).toBe(false);
  expect((await processorSeconds(gateway)) - before).toBeLessThan(5);
});

test('a result that misses its deadline is withheld, and its record does not wait for it', async () => {
  const gateway = await startGateway({ state: { 'hookgate.yaml': 'callbackDeadlineMs: 300' } });
  const result = Array.from({ length: 700_000 }, (_, index) => `${TOKENS['github-token']}${index % 9}`).join(
    '\n',
  );
  const { body } = await gateway.post('/v1/calls/after', shell('cat tokens', { result }));
  expect(body).toMatchObject({ withheld: true, result: expect.stringContaining('no answer within') });
  await eventually(async () => expect(await gateway.records('kind=outcome')).toHaveLength(1));
  const [outcome] = await gateway.records('kind=outcome');
  expect(outcome.failures.slice(0, 2)).toMatchObject([{ pluginId: 'redact' }, { pluginId: 'audit' }]);
  expect(outcome.result).toBeUndefined();
});

test('the outcome of a client that has left is recorded before the gateway stops', async () => {
  const slow = `export default { id: 'slow', setup: ({ hooks }) => hooks.on('tool.execute.after', async () => {
    console.log('reading');
    await new Promise((resolve) => setTimeout(resolve, 1500));
  }) };`;
  const gateway = await startGateway({ state: { 'slow.mjs': slow, 'hookgate.yaml': 'plugins: [slow.mjs]' } });
  const headers = { authorization: `Bearer ${gateway.token('agent')}` };
  const sent = request(`${gateway.url}/v1/calls/after`, { method: 'POST', headers }).on('error', () => {});
  sent.end(JSON.stringify(shell('cat large.txt', { result: filler(300_000) })));
  await eventually(() => expect(gateway.output.stdout).toContain('reading'));
  sent.destroy();
  expect((await gateway.stop()).code).toBe(0);
  const { stdout } = await gateway.hookgate('audit', 'export', '--kind', 'outcome');
  expect(stdout).toContain('"excerpt":"Nothing to see');
  await expectIntact(gateway);
});

test('a program that embeds the gateway exits as soon as it closes it after large results', () => {
  const { state, project, home } = scratchMachine();
  const program = `
    import { inProcess } from 'hookgate/embed';
    const gate = await inProcess({ cwd: ${JSON.stringify(project)} });
    for (const size of [300_000, 3_000_000])
      console.log((await gate.guard('shell', () => 'x'.repeat(size))({ command: 'ls' })).length);
    await gate.close();`;
  const options = { env: { HOME: home, HOOKGATE_STATE_DIR: state }, encoding: 'utf8', timeout: 30_000 };
  expect(spawnSync(process.execPath, ['--input-type=module', '-e', program], options)).toMatchObject({
    status: 0,
    stdout: '300000\n3000000\n',
  });
});

test('a client that keeps its result gets it back only if it changed', async () => {
  const gateway = await startGateway();
  const after = async (result) =>
    (
      await gateway.post(
        '/v1/calls/after',
        shell('ls', { omitUnchanged: true, result, resultObject: { result } }),
      )
    ).body;
  expect(await after('a.txt')).toEqual({ status: 'success', changed: false, withheld: false });
  const placeholder = expect.stringMatching(/^REDACTED_jwt_/);
  expect(await after(TOKENS.jwt)).toMatchObject({
    changed: true,
    result: placeholder,
    resultObject: { result: placeholder },
  });
});
