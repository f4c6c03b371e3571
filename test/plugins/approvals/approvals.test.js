import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { startGateway } from '../../support/gateway.js';
import { writeFiles } from '../../support/scratch.js';
import { serveForTest } from '../../support/server.js';

const ASKS = 'git reset --hard';
const eventually = (check) => vi.waitFor(check, { timeout: 10_000 });

async function start(options) {
  const gateway = await startGateway(options);
  const callOf = (command, more) => ({
    tool: 'shell',
    args: { command },
    cwd: gateway.project,
    taskId: 't1',
    ...more,
  });
  const pending = async () => (await gateway.get('/v1/approvals')).body.approvals;
  return {
    ...gateway,
    callOf,
    pending,
    call: async (command = ASKS, more) =>
      (await gateway.post('/v1/calls/before', callOf(command, more))).body,
    decide: (id, verb, body) => gateway.post(`/v1/approvals/${id}/${verb}`, body, { role: 'admin' }),
    async watch() {
      const watcher = gateway.start('approvals', 'list', '--watch');
      await eventually(() => expect(watcher.output.stderr).toContain('Watching'));
      return watcher;
    },
    held: () =>
      eventually(async () => {
        const [approval] = await pending();
        expect(approval?.waiting).toBe(true);
        return approval;
      }),
  };
}

test('an unwatched ask is refused at once, and its grant gives racing retries one pass', async () => {
  const gateway = await start();
  const [refused, repeat] = await Promise.all([gateway.call(), gateway.call()]);
  const { id } = refused.approval;
  expect(refused).toMatchObject({
    effect: 'deny',
    message: expect.stringContaining(`approvals approve ${id}`),
  });
  expect(repeat.approval.id).toBe(id);
  expect((await gateway.hookgate('approvals', 'list')).stdout).toContain(`shell: ${ASKS}`);
  expect(await gateway.metrics()).toContain('hookgate_approvals_pending 1');

  expect((await gateway.hookgate('approvals', 'approve', id, '--note', 'agreed')).code).toBe(0);
  const retries = await Promise.all(Array.from({ length: 8 }, () => gateway.call()));
  expect(retries.filter(({ effect }) => effect === 'pass')).toMatchObject([
    { approval: { granted: true, id } },
  ]);
  expect(await gateway.records('event=approval.approved')).toMatchObject([
    {
      taskId: 't1',
      subject: ASKS,
      details: { approvalId: id, by: expect.any(String), via: 'admin.token', note: 'agreed' },
    },
  ]);
  expect((await gateway.decide(id, 'approve')).status).toBe(409);
  expect(await gateway.metrics()).toContain('hookgate_approvals_total{event="approved"} 1');
});

test('a grant is for that call alone, whatever its description and timeout', async () => {
  const gateway = await start();
  await gateway.decide((await gateway.call()).approval.id, 'approve');
  for (const other of [
    { user: 'another' },
    { taskId: 't2' },
    { host: 'codex' },
    { cwd: join(gateway.project, 'sub') },
    { args: { command: `${ASKS} HEAD~1` } },
    { args: { command: ASKS, run_in_background: true } },
  ])
    expect((await gateway.call(ASKS, other)).effect).toBe('deny');
  const reworded = { args: { timeout: 5, description: 'Again', command: ASKS } };
  expect((await gateway.call(ASKS, reworded)).effect).toBe('pass');
});

test('a grant does not lift a deny, and is not spent by one', async () => {
  const plugin = `import { existsSync, rmSync } from 'node:fs';
    export default { id: 'freeze', setup: ({ hooks, configDir }) => hooks.on('tool.execute.before', (_, output) => {
      if (!existsSync(configDir + '/frozen')) return;
      rmSync(configDir + '/frozen');
      output.deny = { message: 'frozen' };
    }) };`;
  const gateway = await start({ state: { 'hookgate.yaml': 'plugins: [freeze.mjs]', 'freeze.mjs': plugin } });
  await gateway.decide((await gateway.call()).approval.id, 'approve');
  writeFiles(gateway.state, { frozen: '' });
  expect(await gateway.call()).toMatchObject({ effect: 'deny', message: 'frozen' });
  expect((await gateway.call()).effect).toBe('pass');
});

test('a grant for the session lasts until it is revoked', async () => {
  const gateway = await start();
  const { id } = (await gateway.call()).approval;
  await gateway.hookgate('approvals', 'approve', id, '--session');
  expect([(await gateway.call()).effect, (await gateway.call()).effect]).toEqual(['pass', 'pass']);
  await gateway.hookgate('approvals', 'revoke', id);
  expect((await gateway.call()).effect).toBe('deny');

  const sessionless = (await gateway.call(ASKS, { taskId: undefined })).approval.id;
  expect((await gateway.decide(sessionless, 'approve', { scope: 'session' })).status).toBe(400);
});

test('the agent token learns the status of its own approval, and nothing else', async () => {
  const gateway = await start();
  const { id } = (await gateway.call()).approval;
  const asAgent = (path) => gateway.get(path, { role: 'agent' });
  expect((await asAgent('/v1/approvals')).status).toBe(403);
  for (const verb of ['approve', 'reject', 'revoke'])
    expect((await gateway.post(`/v1/approvals/${id}/${verb}`)).status).toBe(403);
  expect((await asAgent('/v1/calls/approvals/0123')).status).toBe(404);

  const outcome = asAgent(`/v1/calls/approvals/${id}?wait=20`);
  expect((await gateway.call()).effect).toBe('deny');
  await gateway.decide(id, 'reject', { note: 'Use a stash' });
  expect((await outcome).body).toEqual({ id, status: 'rejected', note: 'Use a stash' });
  expect((await gateway.call()).message).toContain('rejected this call before. Their note: Use a stash');
});

test('while someone watches, a call is held until they decide', async () => {
  const gateway = await start();
  const watcher = await gateway.watch();
  const twins = [gateway.call(), gateway.call()];
  const { id } = await gateway.held();
  await eventually(() => expect(watcher.output.stdout).toContain(`${id}  pending`));
  await gateway.decide(id, 'approve');
  expect(new Set((await Promise.all(twins)).map(({ effect }) => effect))).toEqual(new Set(['deny', 'pass']));

  const rejected = gateway.call();
  await gateway.decide((await gateway.held()).id, 'reject', { note: 'Not today' });
  expect(await rejected).toMatchObject({ effect: 'deny', message: expect.stringContaining('Not today') });
});

test('a held call whose client leaves ends, and spends no grant', async () => {
  const gateway = await start();
  await gateway.watch();
  const client = new AbortController();
  const abandoned = fetch(`${gateway.url}/v1/calls/before`, {
    method: 'POST',
    headers: { authorization: `Bearer ${gateway.token('agent')}` },
    body: JSON.stringify(gateway.callOf(ASKS)),
    signal: client.signal,
  });
  const { id } = await gateway.held();
  client.abort();
  await expect(abandoned).rejects.toThrow('aborted');
  await eventually(async () =>
    expect(await gateway.records('kind=decision')).toMatchObject([{ effect: 'deny' }]),
  );
  await gateway.decide(id, 'approve');
  expect((await gateway.call()).effect).toBe('pass');
});

test('a stop answers held calls, and approvals and spent grants outlast even a crash', async () => {
  let gateway = await start();
  const watcher = await gateway.watch();
  const held = gateway.call();
  const { id } = await gateway.held();
  const stopped = gateway.stop();
  expect(await held).toMatchObject({ effect: 'deny', approval: { id } });
  expect((await stopped).code).toBe(0);
  watcher.child.kill();

  const restart = async () => {
    await gateway.stop('SIGKILL');
    gateway = await start({ machine: gateway.machine });
  };
  await restart();
  await gateway.decide(id, 'approve');
  await restart();
  expect((await gateway.call()).effect).toBe('pass');
  await restart();
  expect((await gateway.call()).effect).toBe('deny');
});

test('the webhook, the terminal and the state get no secret, and no markup of the agent', async () => {
  const posts = [];
  const slack = await serveForTest(async (request, response) => {
    posts.push(JSON.parse(await text(request)));
    response.writeHead(500).end();
  });
  const gateway = await start({ state: { 'hookgate.yaml': `approvals: {webhook: "${slack.url}/hook"}` } });
  const secret = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
  const command = `${ASKS} # <!channel> \u202e\u001b[2J ${secret}`;
  const { id } = (await gateway.call(command)).approval;
  await gateway.call(command);
  await eventually(async () => expect(await gateway.metrics()).toContain('webhook_failures_total 1'));

  expect(posts).toMatchObject([
    { text: expect.stringContaining('&lt;!channel&gt; \\u{202e}'), mrkdwn: false },
  ]);
  expect(posts[0].text).toContain('WARNING: Part of this call is hidden');
  const { stdout } = await gateway.hookgate('approvals', 'show', id);
  expect(stdout).toContain('\\u{202e}\\u{1b}[2J');
  const folder = join(gateway.state, 'approvals');
  const stored = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  expect(JSON.stringify([posts, stdout, stored, await gateway.records()])).not.toContain(secret);
});

test('an approver is warned of hidden text before they grant it', async () => {
  const gateway = await start();
  const { id } = (await gateway.call(`PASSWORD='unseen words'; eval "$PASSWORD"`)).approval;
  await gateway.call(`${ASKS}; python3 -c "password='unseen'; exec(password)"`);
  await gateway.call();
  const [hidden, mayRun] = ['is hidden', 'may be what this call runs'].map((part) =>
    expect.stringContaining(part),
  );
  const pending = await gateway.pending();
  expect(pending.map(({ warnings }) => warnings[0])).toEqual([hidden, hidden, undefined]);
  expect(pending[0].warnings).toEqual([hidden, mayRun]);

  const atTerminal = ['--import', 'data:text/javascript,process.stdin.isTTY=true', 'dist/cli.js'];
  const approve = (input) =>
    spawnSync(process.execPath, [...atTerminal, 'approvals', 'approve', id, '--state-dir', gateway.state], {
      input,
      encoding: 'utf8',
    });
  expect(approve('\n').stderr).toMatch(/eval.*WARNING: The hidden text.*Not approved/s);
  expect(await gateway.pending()).toHaveLength(3);
  expect(approve('y\n')).toMatchObject({ status: 0, stdout: mayRun });
  expect(await gateway.records('event=approval.approved')).toMatchObject([
    { details: { warnings: [hidden, mayRun] } },
  ]);
  expect(JSON.stringify([pending, await gateway.records()])).not.toContain('unseen');
});

test('a grant does not follow a link that was pointed elsewhere', async () => {
  const gateway = await start();
  const link = join(gateway.project, 'link');
  const throughLinkTo = (name) => {
    writeFiles(gateway.project, { [name]: '' });
    rmSync(link, { force: true });
    symlinkSync(join(gateway.project, name), link);
    return gateway.call(`${ASKS} > link`);
  };
  await gateway.decide((await throughLinkTo('shown')).approval.id, 'approve');
  expect((await throughLinkTo('other')).effect).toBe('deny');
  expect((await throughLinkTo('shown')).effect).toBe('pass');
});

test("an approval's events name the files of a patch, and keep none of their contents", async () => {
  const gateway = await start();
  const patch = '*** Begin Patch\n*** Add File: .git/hooks/pre-commit\n+the contents\n*** End Patch';
  await gateway.call('', { host: 'codex', tool: 'apply_patch', args: { command: patch } });
  expect(await gateway.pending()).toMatchObject([{ subject: patch }]);
  expect(await gateway.records('event=approval.requested')).toMatchObject([
    { subject: join(gateway.project, '.git/hooks/pre-commit') },
  ]);
});
