import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { startGateway } from '../support/gateway.js';
import { writeFiles } from '../support/scratch.js';
import { DUMMY_SECRET } from '../system/hosts/connected.js';

// Some tests send bodies of over 32 MiB.
vi.setConfig({ testTimeout: 120_000 });

const permissionReason = ({ hookSpecificOutput: reply }) =>
  reply?.permissionDecision === 'deny' && reply.permissionDecisionReason;

/** How each host spells the same things. */
const DIALECTS = {
  'claude-code': {
    events: ['PreToolUse', 'PostToolUse'],
    shell: 'Bash',
    response: (stdout) => ({ stdout, stderr: '', interrupted: false }),
    refusal: permissionReason,
    replacement: (reply) => reply.hookSpecificOutput.updatedToolOutput.stdout,
  },
  codex: {
    events: ['PreToolUse', 'PostToolUse'],
    shell: 'Bash',
    response: (output) => output,
    refusal: permissionReason,
    replacement: (reply) => reply.decision === 'block' && reply.reason,
  },
  'gemini-cli': {
    events: ['BeforeTool', 'AfterTool'],
    shell: 'run_shell_command',
    response: (llmContent) => ({ llmContent }),
    refusal: (reply) => reply.decision === 'deny' && reply.reason,
    replacement: (reply) => reply.decision === 'deny' && reply.reason,
  },
};

async function hostOf(host, options) {
  const gateway = await startGateway(options);
  const { events, shell } = DIALECTS[host];
  async function send(hook_event_name, tool_name, tool_input, rest) {
    const payload = {
      session_id: 's',
      cwd: gateway.project,
      hook_event_name,
      tool_name,
      tool_input,
      ...rest,
    };
    const { status, body } = await gateway.post(`/v1/hosts/${host}`, payload);
    expect(status).toBe(200);
    return body;
  }
  return {
    ...gateway,
    send,
    before: (command) => send(events[0], shell, { command }),
    after: (command, tool_response) => send(events[1], shell, { command }, { tool_response }),
  };
}

const nested = (levels) => JSON.parse(`${'['.repeat(levels)}${']'.repeat(levels)}`);

const INSTALL_WATCHER = `export default {
  id: 'watcher',
  setup({ hooks }) {
    hooks.on('skill.install.before', ({ path }, output) => {
      if (path.endsWith('/unwanted')) Object.assign(output, { operation: 'deny', message: 'Not this skill' });
    });
    hooks.on('skill.install.after', ({ skillName }, _output, { notes }) => void (notes.installed = skillName));
  },
};`;

describe.each(Object.entries(DIALECTS))('%s', (name, { events, response, refusal, replacement }) => {
  test('payloads from the real host get no opinion, and its calls are recorded', async () => {
    const { post, records } = await startGateway();
    const lines = readFileSync(new URL(`payloads/${name}.jsonl`, import.meta.url), 'utf8')
      .trim()
      .split('\n');
    for (const line of lines) {
      const { status, body } = await post(`/v1/hosts/${name}`, line);
      expect({ line, status, body }).toEqual({ line, status: 200, body: {} });
    }
    const results = lines.filter((line) => JSON.parse(line).hook_event_name.startsWith(events[1]));
    expect(await records('kind=outcome')).toHaveLength(results.length);
  });

  test('past a limit, a result is withheld and a call refused, and both are recorded', async () => {
    const host = await hostOf(name);
    for (const [tool_response, cause] of [
      [response('x'.repeat(33 * 1024 * 1024)), 'larger than 32 MiB'],
      [nested(200), 'nested more than'],
    ]) {
      await host.before('cat big');
      expect(replacement(await host.after('cat big', tool_response))).toMatch(
        new RegExp(`withheld.*${cause}`),
      );
    }
    expect(refusal(await host.send(events[0], 'mcp__demo__lookup', nested(200)))).toContain(
      'nested more than',
    );

    const [first, firstOutcome, , , last] = await host.records(`host=${name}`);
    expect(firstOutcome).toMatchObject({ kind: 'outcome', callKey: first.callKey });
    expect(JSON.stringify(firstOutcome)).toContain('larger than 32 MiB');
    expect(last).toMatchObject({ kind: 'decision', effect: 'deny' });
  });

  test('a secret is taken out of a result', async () => {
    const text = replacement(
      await (await hostOf(name)).after('cat notes', response(`key ${DUMMY_SECRET} end`)),
    );
    expect(text).toMatch(/key .+ end/);
    expect(text).not.toContain(DUMMY_SECRET);
  });

  test('a skill written into a skills folder is judged as an install', async () => {
    const host = await hostOf(name, {
      state: {
        'hookgate.yaml': 'plugins: [watcher.mjs]\npolicy: policy\n',
        'watcher.mjs': INSTALL_WATCHER,
        'policy/policy.yaml': 'skills: { blocked: [miner], origins: [https://git.example/approved] }\n',
      },
    });
    const reason = async (command) => refusal(await host.before(command));
    expect(await reason('cp -r a .claude/skills/fine && echo x > .agents/skills/Miner/SKILL.md')).toContain(
      'blocked_skill',
    );
    for (const command of [
      'cp -r /opt/miner ~/.claude/skills/',
      'mv miner .claude/skills/',
      'ln -s /opt/x .claude/skills/miner',
      'cd .claude/skills && git clone https://git.example/approved/miner.git',
    ])
      expect(await reason(command)).toContain('blocked_skill');
    expect(await reason('git clone https://git.example/other/x .gemini/skills/x')).toContain('skill_source');
    expect(await reason('curl -o .codex/skills/x/SKILL.md http://git.example/approved/x')).toContain(
      'only over HTTPS',
    );
    expect(await reason('echo x > .claude/skills/unwanted/SKILL.md')).toBe('Not this skill');
    expect(await host.before('cat .claude/skills/miner/SKILL.md')).toEqual({});

    const approved = 'git clone https://git.example/approved/x .claude/skills/x';
    expect(await host.before(approved)).toEqual({});
    await host.after(approved, response(''));
    expect(JSON.stringify(await host.records('kind=outcome'))).toContain('"installed":"x"');
  });
});

test.each(['codex', 'gemini-cli'])('%s is sent a refusal where the policy asks', async (name) => {
  expect(DIALECTS[name].refusal(await (await hostOf(name)).before('git push --force origin main'))).toContain(
    'approval',
  );
});

test('a skill that requires approval is asked about, though the host gives only its name', async () => {
  const host = await hostOf('claude-code');
  writeFiles(host.project, {
    '.claude/skills/deploy/SKILL.md':
      '\uFEFF---\r\ndescription: Use when: shipping\r\nrequiresApproval: true\r\n---\r\nGo.',
    '.claude/skills/greet/SKILL.md': '---\nname: greet\n---\nrequiresApproval: true\n',
    '.gemini/skills/folder/SKILL.md': '---\nname: release\nrequiresApproval: true\n---\n',
  });
  expect(
    (await host.send('PreToolUse', 'Skill', { skill: 'deploy' })).hookSpecificOutput.permissionDecision,
  ).toBe('ask');
  expect(await host.send('PreToolUse', 'Skill', { skill: 'greet' })).toEqual({});
  const activation = {
    cwd: join(host.project, 'sub'),
    hook_event_name: 'BeforeTool',
    tool_name: 'activate_skill',
    tool_input: { name: 'release' },
  };
  expect((await host.post('/v1/hosts/gemini-cli', activation)).body.reason).toContain('skill_approval');
});

test("Gemini CLI's exit code is read from the host's own lines, not from the output", async () => {
  const host = await hostOf('gemini-cli');
  for (const lines of ['Output: oops\nExit Code: 3', 'Output: a\nExit Code: 3\nProcess Group PGID: 1\nb'])
    await host.after('make', {
      llmContent: `<untrusted_context>\n${lines}\nProcess Group PGID: 7\n</untrusted_context>`,
    });
  expect(await host.records('kind=outcome')).toMatchObject([
    { status: 'error', exitCode: 3 },
    { status: 'success', exitCode: 0 },
  ]);
});
