import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { ASKED, DENIED, gatewayWith, HARMLESS, startHarness, textOf } from './harness.js';

async function start(options) {
  const gateway = await gatewayWith();
  const harness = await startHarness(gateway, options);
  const file = (name) => join(gateway.project, name);
  const exported = (name) =>
    readFileSync(file(name), 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { gateway, file, exported, ...harness };
}

describe('policy_check', () => {
  test('every verdict is a normal value, and nothing runs', async () => {
    const { call, ran } = await start();
    const check = (args) => call('policy_check', { tool: 'bash', args });
    const denied = await check(DENIED);

    expect(denied.value).toEqual({
      effect: 'deny',
      stopped: true,
      findings: [{ rule: 'off_limits', effect: 'deny', reason: expect.stringContaining('off limits') }],
    });
    expect(textOf(denied)).toMatch(/would refuse.*off limits/s);
    expect((await check(ASKED)).value).toMatchObject({ effect: 'ask', stopped: true });
    expect((await check({ command: 'touch watched' })).value).toEqual({
      effect: 'pass',
      stopped: false,
      findings: [],
    });
    expect(ran).toEqual([]);
  });
});

describe('audit_search', () => {
  test("gives this session's records and no other's, whatever the arguments say", async () => {
    const { call, addAgent } = await start();
    const other = addAgent();
    await call('bash', { command: 'ls elsewhere' }, { agent: other });
    await call('bash', { ...HARMLESS, prints: 'the listing' });
    await call('bash', DENIED);
    const result = await call('audit_search', { tool: 'bash', taskId: other.id, session: other.id });

    expect(result.value.records).toMatchObject([
      { kind: 'decision', effect: 'deny', subject: 'touch denied', findings: [{ rule: 'off_limits' }] },
      { kind: 'outcome', status: 'success', exitCode: 0 },
      { kind: 'decision', effect: 'pass', subject: 'ls' },
    ]);
    expect(textOf(result)).toMatch(/deny bash "touch denied"\n {2}- \[off_limits]/);
    expect(JSON.stringify(result)).not.toMatch(/elsewhere|the listing/);
  });

  test('pages', async () => {
    const { call } = await start();
    for (const name of 'abc') await call('bash', { command: `ls ${name}` });
    const search = async (cursor) =>
      (await call('audit_search', { kind: 'decision', text: 'LS ', limit: 2, ...cursor })).value;
    const first = await search();
    const second = await search({ cursor: first.nextCursor });

    expect([...first.records, ...second.records].map(({ subject }) => subject)).toEqual([
      'ls c',
      'ls b',
      'ls a',
    ]);
    expect(second).not.toHaveProperty('nextCursor');
  });
});

describe('audit_export', () => {
  test('writes the same records, oldest first, where policy lets it and never over a file', async () => {
    const { call, file, exported, gateway } = await start();
    await call('bash', HARMLESS);
    await call('bash', DENIED);
    const result = await call('audit_export', { path: 'out/audit.jsonl', tool: 'bash' });

    expect(result.value).toEqual({ kind: 'foreground', path: file('out/audit.jsonl'), records: 3 });
    expect(exported('out/audit.jsonl')).toEqual(
      (await call('audit_search', { tool: 'bash' })).value.records.toReversed(),
    );

    const guarded = join(gateway.state, 'export.jsonl');
    expect(textOf(await call('audit_export', { path: guarded }))).toContain('Hookgate refused');
    expect(existsSync(guarded)).toBe(false);
    writeFileSync(file('mine.txt'), 'mine');
    expect(textOf(await call('audit_export', { path: 'mine.txt' }))).toContain('exists');
    expect(readFileSync(file('mine.txt'), 'utf8')).toBe('mine');
  });

  test('in the background it gives a handle, outlives its call and sends a notice', async () => {
    const { call, agent, exported } = await start();
    const turn = new AbortController();
    const { value } = await call(
      'audit_export',
      { path: 'a.jsonl', run_in_background: true },
      { signal: turn.signal },
    );
    turn.abort();

    expect(value).toEqual({ kind: 'background', jobId: 'audit-export-1' });
    expect((await call('job_output', { job_id: value.jobId, wait: true })).value.job.status).toBe(
      'completed',
    );
    expect(exported('a.jsonl')[0]).toMatchObject({ tool: 'audit_export', effect: 'pass' });
    expect(agent.notices[0]).toMatchObject({
      id: expect.any(String),
      source: { kind: 'plugin', plugin: 'hookgate' },
    });
    expect(textOf(agent.notices[0])).toMatch(/Wrote \d+ records? to .*a\.jsonl/);
  });

  test('a job that is killed leaves no file, and one that fails says why', async () => {
    const { ctx, call, agent, file } = await start();
    const stalled = {};
    stalled.promise = new Promise((resolve) => (stalled.resolve = resolve));
    vi.spyOn(ctx.fs, 'stat').mockReturnValueOnce(stalled.promise);
    const begin = async (path) => (await call('audit_export', { path, run_in_background: true })).value.jobId;
    const end = async (job_id) => (await call('job_output', { job_id, wait: true })).value.job;

    const killed = await begin('a.jsonl');
    await call('job_kill', { job_id: killed });
    stalled.resolve();
    expect(await end(killed)).toMatchObject({ status: 'killed' });
    expect(readdirSync(file('.'))).toEqual(['.keep']);
    expect(await end(await begin('.keep'))).toMatchObject({
      status: 'failed',
      detail: expect.stringContaining('exists'),
    });
    expect(agent.notices.map(textOf)).toContainEqual(expect.stringContaining('audit_export has failed'));
  });

  test('the configuration can take the background away', async () => {
    const { ctx, call } = await start({ config: { enableRunInBackground: false } });

    expect(ctx.tools.get('audit_export').parameters.properties).not.toHaveProperty('run_in_background');
    expect(textOf(await call('audit_export', { path: 'a', run_in_background: true }))).toContain(
      'not available',
    );
  });
});

const VALID = {
  policy_check: { tool: 'bash', args: DENIED },
  audit_search: {},
  audit_export: { path: 'a.jsonl' },
};

test('what a schema cannot say is checked by the tool', async () => {
  const { call } = await start();
  const errorOf = async (name, args) => (await call(name, args)).error.message;

  expect(await errorOf('policy_check', { tool: ' ', args: {} })).toContain('must name a tool');
  expect(await errorOf('policy_check', { tool: 'bash' })).toContain('args');
  expect(await errorOf('audit_search', { limit: 0 })).toContain('from 1 to 100');
  expect(await errorOf('audit_search', { cursor: 'x' })).toContain('nextCursor');
  expect(await errorOf('audit_export', { path: ' ' })).toContain('must name a file');
});

test('text and cards are the same on replay, with the gateway gone, and only then do the tools throw', async () => {
  const { ctx, call, agent, gateway } = await start();
  const results = {};
  for (const [name, args] of Object.entries(VALID)) results[name] = await call(name, args);
  await gateway.stop();

  for (const [name, args] of Object.entries(VALID)) {
    const [tool, result] = [ctx.tools.get(name), results[name]];
    expect(tool.output.render(args, result.value)).toEqual(result.content);
    expect(tool.output.presentationMeta(args, result.value)).toEqual(result.meta);
    expect(tool.presentCall(args)).toMatchObject({ card: 'generic', title: expect.any(String) });
    expect(tool.presentResult(args, result)).toEqual({ card: 'generic', title: result.meta.title });
    expect(tool.presentResult(args, { isError: true, content: [] })).toBeUndefined();
    const again = { ...args, path: 'b.jsonl' };
    await expect(tool.execute(again, { agent, signal: new AbortController().signal })).rejects.toThrow(
      'hookgate serve',
    );
    await expect(tool.execute(again, { agent, signal: AbortSignal.abort() })).rejects.toThrow(/cancel|abort/);
  }
});

test('unloading the plugin removes its tools', async () => {
  const { ctx, fiber } = await start();
  const present = () => Object.keys(VALID).filter((name) => ctx.tools.get(name));

  expect(present()).toHaveLength(3);
  await fiber.dispose();
  expect(present()).toEqual([]);
});
