import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../support/scratch.js';
import { serveForTest } from '../support/server.js';
import { claudeCode } from './hosts/claude-code.js';
import { codex } from './hosts/codex.js';
import { connectHost, DUMMY_SECRET } from './hosts/connected.js';
import { geminiCli } from './hosts/gemini-cli.js';

const NOTES = `private-text ${DUMMY_SECRET}\n`;
const FILES = {
  'notes.txt': NOTES,
  [`private-text ${DUMMY_SECRET} .md`]: '',
  'notes.ipynb': JSON.stringify({
    cells: [{ id: 'a', cell_type: 'code', source: [NOTES], metadata: {}, outputs: [] }],
    metadata: {},
    nbformat: 4,
    nbformat_minor: 5,
  }),
};
const mcpServer = ({ project }) => ({
  command: process.execPath,
  args: [fileURLToPath(new URL('hosts/mcp-server.js', import.meta.url)), join(project, 'notes.txt')],
});

/** Each gives what the model saw of one call for each shape of result. Every result holds NOTES. */
const SHAPES = {
  'claude-code': [
    claudeCode,
    (machine) =>
      claudeCode.run(
        machine,
        [
          claudeCode.shell('cat notes.txt'),
          claudeCode.shell('cat notes.txt >&2'),
          { name: 'Read', input: { file_path: join(machine.project, 'notes.txt') } },
          { name: 'Read', input: { file_path: join(machine.project, 'notes.ipynb') } },
          { name: 'Grep', input: { pattern: 'private', path: 'notes.txt', output_mode: 'content' } },
          { name: 'Glob', input: { pattern: '*.md' } },
          { name: 'mcp__demo__note', input: {} },
        ],
        {
          allowedTools: 'Bash,Read,Grep,Glob,mcp__demo__note',
          args: [
            '--tools',
            'Bash,Read,Grep,Glob',
            '--mcp-config',
            JSON.stringify({ mcpServers: { demo: mcpServer(machine) } }),
          ],
        },
      ),
  ],
  codex: [
    codex,
    (machine) => {
      const { command, args } = mcpServer(machine);
      const server = `mcp_servers.demo={command=${JSON.stringify(command)},args=${JSON.stringify(args)},required=true,default_tools_approval_mode="approve"}`;
      const note = { type: 'function_call', namespace: 'mcp__demo', name: 'note', arguments: '{}' };
      return codex.run(machine, [codex.shell('cat notes.txt'), codex.shell('cat notes.txt; exit 3'), note], {
        args: ['-c', server],
      });
    },
  ],
  'codex in code mode': [
    codex,
    (machine) => {
      const input = "text(await tools.exec_command({cmd: 'cat notes.txt', login: false}))";
      return codex.run(machine, [{ type: 'custom_tool_call', name: 'exec', input }], {
        model: 'gpt-6.3-astra',
      });
    },
  ],
  'gemini-cli': [
    geminiCli,
    (machine) => {
      writeFiles(machine.project, {
        '.gemini/settings.json': JSON.stringify({ mcpServers: { demo: mcpServer(machine) } }),
      });
      return geminiCli.run(machine, [
        geminiCli.shell('cat notes.txt; exit 3'),
        { name: 'read_file', args: { file_path: 'notes.txt' } },
        { name: 'mcp_demo_note', args: {} },
      ]);
    },
  ],
};

const BROKEN_PLUGIN = `export default {
  id: 'broken',
  failureMode: 'closed',
  setup: ({ hooks }) => hooks.on('tool.execute.after', () => { throw new Error('out of order'); }),
};`;

describe.each(Object.keys(SHAPES))('on %s, each shape of result', (label) => {
  const [driver, runShapes] = SHAPES[label];
  async function connected(options) {
    const gateway = await connectHost(driver, options);
    writeFiles(gateway.project, FILES);
    return gateway;
  }
  function expectWithheld(seen) {
    expect(seen).not.toEqual([]);
    expect(seen.filter((text) => text.includes('private-text'))).toEqual([]);
  }

  test('is redacted', async () => {
    const seen = await runShapes((await connected()).machine);
    expect(seen).not.toEqual([]);
    expect(seen.filter((text) => text.includes(DUMMY_SECRET) || !text.includes('private-text'))).toEqual([]);
  });

  test('is withheld, and still recorded, when a closed plugin fails', async () => {
    const { machine, records } = await connected({ state: { 'rules.mjs': BROKEN_PLUGIN } });
    const seen = await runShapes(machine);
    expectWithheld(seen);
    expect(seen.filter((text) => !text.includes('withheld'))).toEqual([]);
    expect(await records('kind=outcome')).toHaveLength(seen.length);
  });

  test('is withheld when the gateway fails while the tool runs', async () => {
    const { machine, stop, url } = await connected();
    await stop();
    await serveForTest(
      async (request, response) => {
        const isResult = 'tool_response' in (await json(request));
        response.writeHead(isResult ? 503 : 200, { 'content-type': 'application/json' }).end('{}');
      },
      Number(new URL(url).port),
    );
    const seen = await runShapes(machine);
    expectWithheld(seen);
    expect(seen[0]).toContain('hookgate serve');
  });
});

describe("Claude Code's subagent and editing tools", () => {
  async function run(options) {
    const { machine, project } = await connectHost(claudeCode, options);
    writeFiles(project, FILES);
    const [file_path, notebook_path] = ['notes.txt', 'notes.ipynb'].map((name) => join(project, name));
    const calls = [
      claudeCode.subagent(NOTES),
      { name: 'Read', input: { file_path } },
      { name: 'Edit', input: { file_path, old_string: 'private-text', new_string: 'private-text, edited' } },
      { name: 'Write', input: { file_path: join(project, 'private-text.txt'), content: 'new' } },
      { name: 'Read', input: { file_path: notebook_path } },
      { name: 'NotebookEdit', input: { notebook_path, cell_id: 'a', new_source: 'private-text' } },
    ];
    return {
      project,
      seen: await claudeCode.run(machine, calls, { allowedTools: 'Agent,Read,Edit,Write,NotebookEdit' }),
    };
  }

  test('are redacted, and an edit beside the secret keeps it', async () => {
    const { project, seen } = await run();
    expect(seen[0]).toContain('private-text');
    expect(seen.join()).not.toContain(DUMMY_SECRET);
    expect(readFileSync(join(project, 'notes.txt'), 'utf8')).toBe(`private-text, edited ${DUMMY_SECRET}\n`);
  });

  test('are withheld when a closed plugin fails', async () => {
    const { seen } = await run({ state: { 'rules.mjs': BROKEN_PLUGIN } });
    expect(seen).toHaveLength(6);
    expect(seen.filter((text) => text.includes('private-text'))).toEqual([]);
    expect(seen[0]).toContain('withheld');
  });
});
