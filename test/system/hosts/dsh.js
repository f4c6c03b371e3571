import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { launch } from '../../support/cli.js';
import { replaceInFile, scratchDirectory } from '../../support/scratch.js';
import { serveForTest } from '../../support/server.js';
import { programPath } from '../programs.js';

function sendCompletion(response, delta, reason) {
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  const chunks = [
    { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
    { choices: [{ index: 0, delta: {}, finish_reason: reason }], usage },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const chunk of chunks) response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  response.end('data: [DONE]\n\n');
}

/**
 * A model that follows a script for each task, which it knows by the first words of a user's message. A call may be a
 * function of the results so far. `seen` fills with each task's results, and `requests` with all that it was sent.
 */
async function mockModel(scripts) {
  const seen = Object.fromEntries(Object.keys(scripts).map((task) => [task, []]));
  const requests = [];
  const { url } = await serveForTest(async (request, response) => {
    if (request.url !== '/chat/completions') return response.writeHead(404).end();
    const { messages, tools } = await json(request);
    const task = Object.keys(scripts).find((words) =>
      messages.some(({ role, content }) => role === 'user' && content.startsWith(words)),
    );
    // The request for the session's title has no tools.
    if (!tools || !task) return sendCompletion(response, { content: 'done' }, 'stop');
    requests.push(messages);
    const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    seen[task] = results;
    const step = scripts[task][results.length];
    const next = typeof step === 'function' ? await step(results) : step;
    if (!next) return sendCompletion(response, { content: 'done' }, 'stop');
    const call = { name: next.name, arguments: JSON.stringify(next.input) };
    const calls = [{ index: 0, id: `call_${results.length}`, type: 'function', function: call }];
    sendCompletion(response, { tool_calls: calls }, 'tool_calls');
  });
  return { url, seen, requests };
}

/** Runs the real host on the first of `scripts`. The others are for its subagents. */
export async function runDsh(machine, scripts, { env, args = [] } = {}) {
  const model = await mockModel(scripts);
  const [task] = Object.keys(scripts);
  const { code, stdout, stderr } = await launch(
    join(machine.bin, 'dsh'),
    ['--profile', 'headless', ...args, task],
    {
      env: { ...machine.env, DEEPSEEK_API_KEY: 'dummy', DEEPSEEK_BASE_URL: model.url, ...env },
      cwd: machine.project,
    },
  ).done;
  if (code !== 0) throw new Error(`dsh exited with ${code}: ${stdout}${stderr}`);
  return model;
}

export const dsh = {
  name: 'dsh',
  shell: (command) => ({ name: 'bash', input: { command, description: 'Run a command' } }),

  install(machine) {
    rmSync(join(machine.bin, 'node'));
    symlinkSync(programPath('node-22'), join(machine.bin, 'node'));
    symlinkSync(programPath('dsh'), join(machine.bin, 'dsh'));
    // dsh leaves its spill directories behind.
    Object.assign(machine.env, { DSH_TELEMETRY_DISABLED: '1', TMPDIR: scratchDirectory() });
  },

  shortenWaits: (machine) =>
    replaceInFile(join(machine.home, '.dsh/profiles/hookgate.mjs'), '{"url":', '{"deadlineMs":2000,"url":'),

  run: async (machine, calls) => (await runDsh(machine, { 'Do the task': calls })).seen['Do the task'],
};
