import { createHash } from 'node:crypto';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import canonicalize from 'canonicalize';
import { launch } from '../../support/cli.js';
import { replaceInFile, writeFiles } from '../../support/scratch.js';
import { serveForTest } from '../../support/server.js';
import { programPath } from '../programs.js';

const OFFLINE = `check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
web_search = "disabled"
model_provider = "mock"

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:9/v1" # each run gives the mock's address
wire_api = "responses"
`;

/** A model that makes `calls` one after another. `seen` fills with the result that it was shown for each. */
async function mockModel(calls) {
  const seen = [];
  const { url } = await serveForTest(async (request, response) => {
    if (request.method !== 'POST' || request.url !== '/v1/responses') return response.writeHead(404).end();
    const results = (await json(request)).input.filter(({ type }) => type?.endsWith('_output'));
    results.forEach(
      ({ output }, index) => (seen[index] = typeof output === 'string' ? output : JSON.stringify(output)),
    );
    const id = `call_${results.length}`;
    const next = calls[results.length];
    const item = next
      ? { call_id: id, ...next }
      : { type: 'message', role: 'assistant', id, content: [{ type: 'output_text', text: 'done' }] };
    const events = {
      'response.created': { response: { id } },
      'response.output_item.done': { item },
      'response.completed': { response: { id } },
    };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const [type, event] of Object.entries(events))
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...event })}\n\n`);
    response.end();
  });
  return { url, seen };
}

const digests = (hooksFile) =>
  Object.entries(JSON.parse(readFileSync(hooksFile, 'utf8')).hooks).map(([event, [{ hooks }]]) => {
    const identity = {
      event_name: event.replaceAll(/\B[A-Z]/g, '_$&').toLowerCase(),
      hooks: [{ async: false, ...hooks[0] }],
    };
    return createHash('sha256').update(canonicalize(identity)).digest('hex');
  });

export const codex = {
  name: 'codex',
  shell: (cmd) => ({
    type: 'function_call',
    name: 'exec_command',
    arguments: JSON.stringify({ cmd, login: false }),
  }),

  install(machine) {
    symlinkSync(programPath('codex'), join(machine.bin, 'codex'));
    writeFiles(machine.home, { '.codex/config.toml': OFFLINE });
  },

  /** An edited hook loses its trust, so the digests are renewed too. */
  shortenWaits({ home }) {
    const [hooksFile, configFile] = ['hooks.json', 'config.toml'].map((name) => join(home, '.codex', name));
    const before = digests(hooksFile);
    replaceInFile(hooksFile, '--max-time 55', '--max-time 2');
    const config = digests(hooksFile).reduce(
      (text, digest, index) => text.replace(before[index], digest),
      readFileSync(configFile, 'utf8'),
    );
    writeFileSync(configFile, config);
  },

  /** Runs the real host on `calls`, and gives what the model saw of each. */
  async run(machine, calls, { model: name = 'gpt-5.5', args: extra = [] } = {}) {
    const model = await mockModel(calls);
    const args = ['exec', '--skip-git-repo-check', '-s', 'danger-full-access', '-m', name, ...extra];
    args.push('-c', `model_providers.mock.base_url="${model.url}/v1"`, 'go');
    const { code, stdout, stderr } = await launch(join(machine.bin, 'codex'), args, {
      env: machine.env,
      cwd: machine.project,
    }).done;
    if (code !== 0) throw new Error(`Codex exited with ${code}: ${stdout}${stderr}`);
    return model.seen;
  },
};
