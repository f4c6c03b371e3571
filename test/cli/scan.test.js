import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchMachine } from '../support/cli.js';

const TOKEN = `ghp_${'Zx81kQ'.repeat(6)}`;
const timestamp = '2026-03-01T10:00:00.000Z';
const cwd = '/work/project';
const lines = (...entries) =>
  entries.map((entry) => (typeof entry === 'string' ? entry : JSON.stringify(entry))).join('\r\n');

const claudeCall = (id, command) => ({
  type: 'assistant',
  cwd,
  timestamp,
  message: {
    content: [
      { type: 'text', text: 'acme' },
      { type: 'tool_use', id, name: 'Bash', input: { command } },
    ],
  },
});
const codexLine = (type, payload) => ({ timestamp, type, payload });
const codexItem = (item) => codexLine('event_msg', { type: 'item_completed', item });
const codexRequest = (name, args) =>
  codexLine('response_item', { type: 'function_call', name, arguments: JSON.stringify(args) });
const geminiCall = (status) => ({
  type: 'gemini',
  toolCalls: [{ id: 'g', name: 'run_shell_command', args: { command: 'acme gemini' }, status, timestamp }],
});

const HOME = {
  'project/policy.yaml': 'commands: [{name: no_acme, program: acme, reason: r}]\nmcp: {blocked: [db]}',
  '.claude/projects/-work-project/one.jsonl': lines(
    `\ufeff${JSON.stringify(claudeCall('a', `acme --token ${TOKEN} '\x1b[2J'`))}`,
    '',
    { type: 'summary' },
    claudeCall('b', 'ls'),
    '{"type":"assi',
    'null',
  ),
  '.claude/projects/-work-project/resumed.jsonl': lines(claudeCall('b', 'ls')),
  '.codex/sessions/2026/03/01/rollout-1.jsonl': lines(
    codexLine('session_meta', { cwd }),
    codexRequest('exec_command', { cmd: 'acme codex' }),
    codexItem({
      type: 'CommandExecution',
      command: ['/bin/bash', '-lc', 'acme codex'],
      cwd: `file://${cwd}`,
    }),
    codexItem({ type: 'FileChange', changes: { [`${cwd}/a.ts`]: { type: 'update', move_path: null } } }),
    codexItem({ type: 'McpToolCall', server: 'db', tool: 'query', arguments: {} }),
  ),
  '.codex/archived_sessions/rollout-2.jsonl': lines(codexRequest('shell', { command: ['acme', "it's old"] })),
  '.codex/archived_sessions/rollout-3.jsonl.zst': '',
  '.gemini/tmp/project/.project_root': cwd,
  '.gemini/tmp/project/chats/session-1.jsonl': lines(
    { sessionId: 's' },
    geminiCall('executing'),
    { $set: {} },
    geminiCall('success'),
  ),
};

test('scan counts each call once, and what it could not read', async () => {
  const { hookgate, state } = scratchMachine({ home: HOME });
  const report = JSON.parse((await hookgate('scan', '--policy', '.', '--json')).stdout);
  expect(report).toMatchObject({
    hosts: [
      { host: 'claude-code', transcripts: 2, calls: 2 },
      { host: 'codex', transcripts: 3, calls: 4 },
      { host: 'gemini-cli', transcripts: 1, calls: 1 },
    ],
    stopped: 5,
    rules: [
      { rule: 'no_acme', effect: 'deny', count: 4 },
      { rule: 'blocked_mcp', count: 1, examples: [{ call: 'db/query', time: timestamp }] },
    ],
    unreadableLines: 2,
    unreadableFiles: [{ file: expect.stringContaining('rollout-3') }],
    failed: 0,
  });
  expect(existsSync(state)).toBe(false);
});

test('what it prints holds no secret and no control character', async () => {
  const { stdout } = await scratchMachine({ home: HOME }).hookgate('scan', '--policy', '.');
  expect(stdout).toContain('acme --token');
  expect(stdout).not.toContain(TOKEN);
  expect(stdout).not.toContain('\x1b');
});

test('with no transcripts it says so', async () => {
  expect(await scratchMachine().hookgate('scan')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Found no transcripts'),
  });
});
