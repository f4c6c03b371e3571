// oxlint-disable vitest/no-conditional-expect -- What must hold depends on how the input was taken.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scanTranscripts } from '../../src/hosts/scan.js';
import { createToolResolver } from '../../src/hosts/tools.js';
import { createJudge } from '../../src/policy/index.js';
import { parseLines } from '../audit/support.js';
import { startGateway } from '../support/gateway.js';
import { scratchDirectory, writeFiles } from '../support/scratch.js';
import { TOKENS } from '../support/secrets.js';
import { editedJson, editedText, expectAlways, RAW_ERROR } from './support.js';

const HOSTS = ['claude-code', 'codex', 'gemini-cli'];
const SECRET = TOKENS['github-token'];
const payloadsOf = (host) =>
  parseLines(readFileSync(new URL(`../hosts/payloads/${host}.jsonl`, import.meta.url), 'utf8'));
const forEachHost = (arbitraryOf) =>
  fc.oneof(...HOSTS.map((host) => fc.tuple(fc.constant(host), arbitraryOf(host))));

/** Gives a function that sends a payload, and gives the reply's text. It fails on anything but a reply or a clear error. */
async function sender() {
  const { post } = await startGateway();
  return async (host, payload) => {
    const { status, body } = await post(`/v1/hosts/${host}`, payload);
    const text = JSON.stringify(body);
    expect(`${status} ${text}`).toMatch(/^[24]00 /);
    expect(text).not.toMatch(RAW_ERROR);
    expect(text).not.toContain('plugin failed');
    return { status, text };
  };
}

test("any payload gets the host's reply or a clear error", () =>
  expectAlways(80, async () => {
    const send = await sender();
    return [forEachHost((host) => editedJson(payloadsOf(host))), ([host, json]) => send(host, json)];
  }));

/** Hosts run the call, or show the result, when a hook gives an error. */
test('no other field gets a refused call or a secret past a hook', () =>
  expectAlways(80, async () => {
    const send = await sender();
    const results = [
      SECRET,
      { stdout: SECRET, stderr: '' },
      { llmContent: [{ text: SECRET }] },
      { content: [{ type: 'text', text: SECRET }] },
    ];
    const seeds = results.map((tool_response) => ({
      tool_input: { description: 'a', timeout: 1, cwd: 'b', workdir: 'c', dir_path: 'd' },
      tool_response,
    }));
    return [
      forEachHost(() => editedJson(seeds)),
      async ([host, json]) => {
        const { tool_input, tool_response } = JSON.parse(json) ?? {};
        const [tool_name, before, after] =
          host === 'gemini-cli'
            ? ['run_shell_command', 'BeforeTool', 'AfterTool']
            : ['Bash', 'PreToolUse', 'PostToolUse'];
        const call = { tool_name, tool_input: { ...tool_input, command: 'rm -rf /' } };
        expect((await send(host, { ...call, hook_event_name: before })).text).toContain('"deny"');
        const { status, text } = await send(host, { ...call, hook_event_name: after, tool_response });
        expect(status).toBe(200);
        expect(text).not.toContain(SECRET);
        const seen =
          host === 'gemini-cli' && typeof tool_response === 'object'
            ? tool_response?.llmContent
            : tool_response;
        if (JSON.stringify(seen ?? '').includes(`"${SECRET}"`)) expect(text).not.toBe('{}');
      },
    ];
  }));

const [timestamp, cwd, command] = ['2026-03-01T10:00:00.000Z', '/work/project', 'rm -rf /'];
const codex = (type, payload) => ({ timestamp, type, payload });
const codexItem = (item) => codex('event_msg', { type: 'item_completed', item });

/** For each host: where its transcript lies, and lines of it. The first has one call, which is refused. */
const TRANSCRIPTS = {
  'claude-code': [
    '.claude/projects/p/a.jsonl',
    ...[
      { id: 'a', name: 'Bash', input: { command } },
      { id: 'b', name: 'Edit', input: { file_path: 'a', old_string: 'b', new_string: 'c' } },
      { id: 'c', name: 'mcp__a__b', input: { url: 'https://example.com' } },
    ].map((call) => ({
      type: 'assistant',
      cwd,
      timestamp,
      message: { content: [{ type: 'tool_use', ...call }] },
    })),
  ],
  codex: [
    '.codex/sessions/a.jsonl',
    codexItem({ type: 'CommandExecution', command: ['bash', '-lc', command], cwd: `file://${cwd}` }),
    codex('session_meta', { cwd }),
    codexItem({ type: 'FileChange', changes: { 'a.ts': { type: 'update', move_path: 'b.ts' } } }),
    codexItem({ type: 'McpToolCall', server: 'db', tool: 'query', arguments: { sql: 'select 1' } }),
    codex('response_item', { type: 'function_call', name: 'shell', arguments: '{"command":["ls"]}' }),
    codex('response_item', { type: 'custom_tool_call', name: 'apply_patch', input: '*** Add File: a' }),
  ],
  'gemini-cli': [
    '.gemini/tmp/p/chats/a.jsonl',
    ...[
      { id: 'a', name: 'run_shell_command', args: { command } },
      { id: 'b', name: 'web_fetch', args: { prompt: 'Read https://example.com' } },
    ].map((call) => ({ type: 'gemini', toolCalls: [{ ...call, timestamp }] })),
  ],
};

test('no line of a transcript stops a scan, or hides the call after it', () =>
  expectAlways(300, async () => {
    const options = { judge: await createJudge(), resolveTool: createToolResolver(), user: 'dev', env: {} };
    const homes = Object.fromEntries(HOSTS.map((host) => [host, scratchDirectory()]));
    const linesOf = (host) => {
      const edited = editedJson(TRANSCRIPTS[host].slice(1));
      return fc.array(fc.oneof(edited, edited, editedText(edited)), { minLength: 1, maxLength: 3 });
    };
    return [
      forEachHost(linesOf),
      async ([host, lines]) => {
        const [file, refused] = TRANSCRIPTS[host];
        const last = JSON.stringify(refused).replace('"id":"a"', '"id":"last"');
        writeFiles(homes[host], { [file]: [...lines, last].join('\n') });
        const report = await scanTranscripts({ ...options, home: homes[host] });
        expect(report).toMatchObject({ failed: 0, unreadableFiles: [] });
        expect(report.stopped).toBeGreaterThan(0);
      },
    ];
  }));
