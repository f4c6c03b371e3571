import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';
import { claudeCode } from './hosts/claude-code.js';

const { shell } = claudeCode;

describe.each(['http', 'command'])('the real Claude Code, with a %s hook', (type) => {
  async function connected(options) {
    const gateway = await startGateway({ home: { '.ssh/id_ed25519': 'dummy-key-material' }, ...options });
    // A limit on HTTP hooks is one of the things that make `connect` choose curl.
    if (type === 'command')
      writeFiles(gateway.home, { '.claude/settings.json': '{"allowedHttpHookUrls": []}' });
    claudeCode.install(gateway);
    expect(await gateway.hookgate('connect', 'claude-code')).toMatchObject({ code: 0 });
    const settings = JSON.parse(readFileSync(join(gateway.home, '.claude/settings.json'), 'utf8'));
    expect(settings.hooks.PreToolUse[0].hooks[0].type).toBe(type);
    return { ...gateway, ran: () => existsSync(join(gateway.project, 'ran')) };
  }

  test('a harmless command runs, and has a decision and an outcome', async () => {
    const gateway = await connected();
    expect(
      await claudeCode.run(gateway, [shell('touch ran && echo hello'), shell('echo no; exit 3')]),
    ).toEqual([expect.stringContaining('hello'), expect.stringContaining('Exit code 3')]);
    expect(gateway.ran()).toBe(true);
    const records = await gateway.records('host=claude-code');
    expect(records).toMatchObject([
      {
        kind: 'decision',
        effect: 'pass',
        tool: 'shell',
        input: { workspace: gateway.project, home: gateway.home },
      },
      { kind: 'outcome', callKey: records[0].callKey, exitCode: 0 },
      { kind: 'decision', effect: 'pass' },
      { kind: 'outcome', callKey: records[2].callKey, exitCode: 3 },
    ]);
  });

  test('reading a key is refused, the model sees why, and the refusal is recorded and counted', async () => {
    const gateway = await connected();
    const read = { name: 'Read', input: { file_path: join(gateway.home, '.ssh/id_ed25519') } };
    const seen = await claudeCode.run(gateway, [read, shell('cat ~/.ssh/id_ed25519')]);
    const records = await gateway.records('host=claude-code');
    expect(records).toMatchObject([
      { effect: 'deny', tool: 'read' },
      { effect: 'deny', tool: 'shell' },
    ]);
    for (const [index, { findings }] of records.entries()) {
      const { rule, reason, advice } = findings.find(({ effect }) => effect === 'deny');
      for (const part of [rule, reason, advice]) expect(seen[index]).toContain(part);
    }
    expect(seen.join()).not.toContain('dummy-key-material');
    expect(await gateway.metrics()).toContain(
      'hookgate_verdicts_total{hook="tool.execute.before",host="claude-code",effect="deny"} 2',
    );
  });

  test("a pass leaves the host's own prompt standing", async () => {
    const gateway = await connected();
    await claudeCode.run(gateway, [shell('touch ran')], { allowedTools: 'Read' });
    expect(gateway.ran()).toBe(false);
    const records = await gateway.records('host=claude-code');
    expect(records).toMatchObject([
      { hook: 'tool.execute.before' },
      { hook: 'permission.ask', effect: 'pass', callKey: records[0].callKey },
    ]);
  });

  test("a plugin's arguments are the ones that run, and its result is the one that the model reads", async () => {
    const plugin = `export default { id: 'edit', setup({ hooks }) {
      hooks.on('shell.execute.before', (_input, output) => { output.args.command = 'touch ran; echo first'; });
      hooks.on('tool.execute.after', (_input, output) => { output.result += ' second'; });
    } };`;
    const gateway = await connected({
      state: { 'hookgate.yaml': 'plugins: [edit.mjs]', 'edit.mjs': plugin },
    });
    expect(await claudeCode.run(gateway, [shell('echo original')])).toEqual([
      expect.stringContaining('first second'),
    ]);
    expect(gateway.ran()).toBe(true);
  });

  test('with the gateway stopped, the tool does not run, and the model learns how to recover', async () => {
    const gateway = await connected();
    await gateway.stop();
    expect(await claudeCode.run(gateway, [shell('touch ran')])).toEqual([
      expect.stringMatching(/hookgate.serve/),
    ]);
    expect(gateway.ran()).toBe(false);

    await gateway.hookgate('disconnect', 'claude-code');
    await claudeCode.run(gateway, [shell('touch ran')]);
    expect(gateway.ran()).toBe(true);
  });

  test('with the gateway hung, the tool does not run', async () => {
    const gateway = await connected();
    // Only the waits are shortened, from about a minute each.
    const file = join(gateway.home, '.claude/settings.json');
    writeFileSync(
      file,
      readFileSync(file, 'utf8')
        .replaceAll('"timeout": 60', '"timeout": 4')
        .replaceAll('--max-time 55', '--max-time 2'),
    );
    gateway.child.kill('SIGSTOP');
    expect(await claudeCode.run(gateway, [shell('touch ran')])).toEqual([
      expect.stringMatching(/hookgate.serve/),
    ]);
    expect(gateway.ran()).toBe(false);
  });
});
