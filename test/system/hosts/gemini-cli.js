import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { launch } from '../../support/cli.js';
import { replaceInFile, writeFiles } from '../../support/scratch.js';
import { serveForTest } from '../../support/server.js';
import { programPath } from '../programs.js';

const OFFLINE = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

/** A model that makes `calls` one after another. `seen` fills with the result that it was shown for each. */
async function mockModel(calls) {
  const seen = [];
  const { url } = await serveForTest(async (request, response) => {
    if (!request.url.includes(':streamGenerateContent')) return response.writeHead(404).end();
    const results = (await json(request)).contents
      .flatMap(({ parts }) => parts)
      .filter((part) => part.functionResponse);
    results.forEach(
      ({ functionResponse }, index) => (seen[index] = JSON.stringify(functionResponse.response)),
    );
    const next = calls[results.length];
    const content = { role: 'model', parts: [next ? { functionCall: next } : { text: 'done' }] };
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: ${JSON.stringify({ candidates: [{ content, finishReason: 'STOP' }] })}\n\n`);
  });
  return { url, seen };
}

export const geminiCli = {
  name: 'gemini-cli',
  shell: (command) => ({ name: 'run_shell_command', args: { command } }),

  install(machine) {
    symlinkSync(programPath('gemini-cli'), join(machine.bin, 'gemini'));
    writeFiles(machine.home, { '.gemini/settings.json': JSON.stringify(OFFLINE, undefined, 2) });
    Object.assign(machine.env, { GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' });
  },

  shortenWaits: ({ home }) =>
    replaceInFile(join(home, '.gemini/settings.json'), '--max-time 55', '--max-time 2'),

  /** Runs the real host on `calls`, and gives what the model saw of each. */
  async run(machine, calls) {
    const model = await mockModel(calls);
    const env = { ...machine.env, GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: model.url };
    const args = ['-m', 'gemini-2.5-flash', '--approval-mode', 'yolo', '-p', 'go'];
    const { code, stdout, stderr } = await launch(join(machine.bin, 'gemini'), args, {
      env,
      cwd: machine.project,
    }).done;
    if (code !== 0) throw new Error(`Gemini CLI exited with ${code}: ${stdout}${stderr}`);
    return model.seen;
  },
};
