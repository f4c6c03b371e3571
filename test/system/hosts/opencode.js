import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { launch } from '../../support/cli.js';
import { writeFiles } from '../../support/scratch.js';
import { serveForTest } from '../../support/server.js';
import { programPath } from '../programs.js';

const CONFIG = '.config/opencode';

function sendChoice(response, delta, reason) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const choice of [{ delta: { role: 'assistant', ...delta } }, { delta: {}, finish_reason: reason }])
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
  response.end('data: [DONE]\n\n');
}

/** A model that makes `calls` one after another. `seen` fills with the result that it was shown for each. */
async function mockModel(calls, requests) {
  const seen = [];
  const { url } = await serveForTest(async (request, response) => {
    const body = await json(request);
    // A request without tools asks for the session's title.
    if (!body.tools) return sendChoice(response, { content: 'title' }, 'stop');
    requests.push({ headers: request.headers, body });
    const results = body.messages.filter(({ role }) => role === 'tool');
    results.forEach(({ content }, index) => (seen[index] = content));
    const next = calls[results.length];
    if (!next) return sendChoice(response, { content: 'done' }, 'stop');
    const call = { name: next.name, arguments: JSON.stringify(next.input) };
    const toolCall = { index: 0, id: `call_${results.length}`, type: 'function', function: call };
    sendChoice(response, { tool_calls: [toolCall] }, 'tool_calls');
  });
  return { url, seen };
}

function driver(major, { shellTool, pathArgument, runArguments }) {
  return {
    name: 'opencode',
    label: `opencode ${major}.x`,
    major,
    shell: (command) => ({ name: shellTool, input: { command } }),
    read: (path) => ({ name: 'read', input: { [pathArgument]: path } }),

    install(machine) {
      symlinkSync(programPath(`opencode-${major}`), join(machine.bin, 'opencode'));
      Object.assign(machine.env, {
        SHELL: join(machine.bin, 'bash'),
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      });
      // Without these, 1.x first tries to install its plugin types from the registry.
      const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
      writeFiles(machine.home, { [`${CONFIG}/package-lock.json`]: JSON.stringify(lock) });
      mkdirSync(join(machine.home, CONFIG, 'node_modules'));
    },

    shortenWaits(machine) {
      const plugin = join(machine.home, CONFIG, 'plugins/hookgate.js');
      writeFileSync(plugin, readFileSync(plugin, 'utf8').replace('{"url":', '{"deadlineMs":300,"url":'));
    },

    /** Runs the real host on `calls`, and gives what the model saw of each. `requests` fills with what it was sent. */
    async run(machine, calls, { config, env, args = [], requests = [] } = {}) {
      const model = await mockModel(calls, requests);
      const options = { baseURL: `${model.url}/v1`, apiKey: 'dummy-provider-key' };
      const provider = { mock: { npm: '@ai-sdk/openai-compatible', options, models: { m: {} } } };
      writeFiles(machine.home, {
        [`${CONFIG}/opencode.json`]: JSON.stringify({
          model: 'mock/m',
          share: 'disabled',
          provider,
          ...config,
        }),
      });
      const { code, stdout, stderr } = await launch(
        join(machine.bin, 'opencode'),
        ['run', ...runArguments, ...args, '--format', 'json', 'go'],
        { env: { ...machine.env, PWD: machine.project, ...env }, cwd: machine.project },
      ).done;
      if (code !== 0) throw new Error(`OpenCode exited with ${code}: ${stdout}${stderr}`);
      return model.seen;
    },
  };
}

export const opencode1 = driver(1, { shellTool: 'bash', pathArgument: 'filePath', runArguments: [] });
export const opencode2 = driver(2, {
  shellTool: 'shell',
  pathArgument: 'path',
  runArguments: ['--standalone'],
});
