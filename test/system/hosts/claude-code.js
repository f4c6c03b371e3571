import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { launch } from '../../support/cli.js';
import { replaceInFile } from '../../support/scratch.js';
import { serveForTest } from '../../support/server.js';
import { programPath } from '../programs.js';

function sendMessage(response, block, delta, stopReason) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const events = {
    message_start: {
      message: {
        id: `msg_${Math.random()}`,
        type: 'message',
        role: 'assistant',
        model: 'mock',
        content: [],
        usage,
      },
    },
    content_block_start: { index: 0, content_block: block },
    content_block_delta: { index: 0, delta },
    content_block_stop: { index: 0 },
    message_delta: { delta: { stop_reason: stopReason }, usage },
    message_stop: {},
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [type, event] of Object.entries(events))
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...event })}\n\n`);
  response.end();
}

/** A model that makes `calls` one after another. `seen` fills with the result that it was shown for each. */
async function mockModel(calls) {
  const seen = [];
  const { url } = await serveForTest(async (request, response) => {
    if (request.method !== 'POST' || !/^\/v1\/messages(\?|$)/.test(request.url))
      return response.writeHead(404).end();
    const { messages } = await json(request);
    const report = /REPORT (\w+)/.exec(JSON.stringify(messages[0]))?.[1];
    if (report) {
      const text = Buffer.from(report, 'hex').toString();
      return sendMessage(response, { type: 'text', text: '' }, { type: 'text_delta', text }, 'end_turn');
    }
    const results = messages
      .flatMap(({ content }) => content)
      .filter((block) => block.type === 'tool_result');
    results.forEach(
      ({ content }, index) => (seen[index] = typeof content === 'string' ? content : JSON.stringify(content)),
    );
    const next = calls[results.length];
    if (!next)
      return sendMessage(
        response,
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'done' },
        'end_turn',
      );
    const block = { type: 'tool_use', id: `toolu_${results.length}`, name: next.name, input: {} };
    sendMessage(
      response,
      block,
      { type: 'input_json_delta', partial_json: JSON.stringify(next.input) },
      'tool_use',
    );
  });
  return { url, seen };
}

export const claudeCode = {
  name: 'claude-code',
  shell: (command) => ({ name: 'Bash', input: { command } }),

  /** A subagent that answers with `report`, which is encoded so that only its result holds it. */
  subagent: (report) => ({
    name: 'Agent',
    input: {
      description: 'Report',
      prompt: `REPORT ${Buffer.from(report).toString('hex')}`,
      subagent_type: 'general-purpose',
      run_in_background: false,
    },
  }),

  install(machine) {
    symlinkSync(programPath('claude-code'), join(machine.bin, 'claude'));
    Object.assign(machine.env, {
      DISABLE_TELEMETRY: '1',
      DISABLE_ERROR_REPORTING: '1',
      DISABLE_AUTOUPDATER: '1',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    });
  },

  shortenWaits: (machine) =>
    replaceInFile(join(machine.home, '.claude/settings.json'), '"timeout": 60', '"timeout": 2'),

  /** Runs the real host on `calls`, and gives what the model saw of each. */
  async run(machine, calls, { allowedTools = 'Bash,Read', args: extra = [] } = {}) {
    const model = await mockModel(calls);
    const env = {
      ...machine.env,
      SHELL: join(machine.bin, 'bash'),
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: 'dummy',
    };
    const args = ['-p', 'go', '--permission-mode', 'manual', '--allowedTools', allowedTools, ...extra];
    const { code, stdout, stderr } = await launch(join(machine.bin, 'claude'), args, {
      env,
      cwd: machine.project,
    }).done;
    if (code !== 0) throw new Error(`Claude Code exited with ${code}: ${stdout}${stderr}`);
    return model.seen;
  },
};
