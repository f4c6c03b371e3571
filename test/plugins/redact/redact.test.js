import { expect, test } from 'vitest';
import { startGateway } from '../../support/gateway.js';
import { TOKENS } from '../../support/secrets.js';

const token = TOKENS['github-token'];
const PLACEHOLDER = /REDACTED_github-token_[0-9a-f]{20}/;

async function start(options) {
  const gateway = await startGateway(options);
  const call = (stage) => async (tool, args, more) =>
    (await gateway.post(`/v1/calls/${stage}`, { tool, args, workspace: gateway.project, ...more })).body;
  return { gateway, before: call('before'), after: call('after') };
}

test('a result loses its secrets and keeps its shape, and each secret is counted once', async () => {
  const { gateway, after } = await start();
  const shaped = (text) => ({ result: text, resultObject: { stdout: text, lines: [{ text, number: 1 }] } });

  const reply = await after('shell', { command: 'make' }, shaped(`using ${token}\n`));
  const [placeholder] = PLACEHOLDER.exec(reply.result);
  expect(reply).toMatchObject({ ...shaped(`using ${placeholder}\n`), status: 'success', changed: true });

  const code = shaped('password = getPassword()');
  expect(await after('read', { path: 'a.js' }, code)).toMatchObject({ ...code, changed: false });

  await after('shell', { command: 'make' }, { result: TOKENS.jwt, status: 'error', resultIsFinal: true });
  expect((await gateway.metrics()).match(/^hookgate_secrets_.*/gm)).toEqual([
    'hookgate_secrets_redacted_total{kind="github-token"} 1',
    'hookgate_secrets_exposed_total{kind="password"} 0',
    'hookgate_secrets_exposed_total{kind="jwt"} 1',
  ]);
});

test('each after hook redacts on its own', async () => {
  const gateway = await startGateway();
  const input = { tool: 'shell', taskId: 't', callId: 'c', shellType: 'bash', returnCode: 0 };
  for (const hook of ['tool.execute.after', 'shell.execute.after']) {
    const { body } = await gateway.post(`/v1/hooks/${hook}`, { input, output: { result: token } });
    expect(body.output).toEqual({ status: 'success', result: expect.stringMatching(PLACEHOLDER) });
  }
});

test('what was read with a placeholder cannot be written back, even after a restart', async () => {
  const first = await start();
  const { result } = await first.after('read', { path: 'app.ini' }, { result: `gh=${token}\nport=80\n` });
  const edited = result.replace('port=80', 'port=81');
  await first.gateway.stop();
  const { before } = await start({ machine: first.gateway.machine });

  for (const [tool, args] of [
    ['Write', { file_path: 'app.ini', content: edited }],
    ['Edit', { file_path: 'app.ini', old_string: 'port=80', new_string: edited }],
    ['apply_patch', { command: `*** Begin Patch\n*** Add File: app.ini\n+${edited}*** End Patch` }],
    ['Bash', { command: `cat > app.ini <<EOF\n${edited}EOF` }],
    ['run_code', { code: `save(${JSON.stringify(edited)})` }],
    ['mcp__files__write', { path: 'app.ini', content: edited }],
    ['store_settings', { text: edited }],
  ]) {
    expect(await before(tool, args)).toMatchObject({
      effect: 'deny',
      message: expect.stringContaining('edit only the text around it'),
    });
  }

  const around = { file_path: 'app.ini', old_string: 'port=80', new_string: 'port=81' };
  expect((await before('Edit', around)).effect).toBe('pass');
  expect((await before('TodoWrite', { todos: [edited] })).effect).toBe('pass');
  const example = { file_path: 'README.md', content: 'REDACTED_github-token_368ffb54928bb29a3f78' };
  expect((await before('Write', example)).effect).toBe('pass');
});

test('a large result is redacted and recorded with the placeholders of a small one', async () => {
  const { gateway, after } = await start();
  const { result: placeholder } = await after('shell', { command: 'make' }, { result: token });
  const filler = 'Compiling.\n'.repeat(50_000);

  const reply = await after('shell', { command: 'make all' }, { result: filler + token });
  expect(reply.result === filler + placeholder).toBe(true);
  const record = (await gateway.records('kind=outcome')).at(-1);
  expect(record).toMatchObject({ subject: 'make all', result: { redactions: [placeholder] } });
});
