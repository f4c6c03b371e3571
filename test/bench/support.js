// What the benchmarks share. The commands that they send are only ever judged, and never run.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import which from 'which';
import { CALLER, CORE_CASES, linesOf } from '../facts/cases.js';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

/** The gateway remembers a text's redaction for a tenth of a second, so no command may come round that soon. */
function variedCases() {
  const cases = CORE_CASES.map(({ action }) => action).filter(({ tool }) => tool === 'shell');
  return Array.from({ length: 20 }, (_, round) =>
    cases.map(({ command, cwd }) => ({ command: `cd ./part${round}\n${command}`, cwd })),
  ).flat();
}

/** Those of `--commands FILE`, in JSON Lines with `cwd` and `command`, or else the labelled cases of the tests. */
export function shellCommands() {
  const { commands } = parseArgs({ options: { commands: { type: 'string' } }, strict: false }).values;
  const given = commands ? linesOf(commands).map((line) => JSON.parse(line)) : variedCases();
  return given.map(({ command, cwd = CALLER.cwd }) => ({
    command,
    cwd,
    home: /^\/(Users|home)\/[^/]+/.exec(cwd)?.[0] ?? '/root',
  }));
}

/** The exports of these source files, which Node 20 cannot import as they are. */
export async function importSource(...paths) {
  // In `dist`, where the code finds its workers and libraries.
  const outfile = fileURLToPath(new URL(`../../dist/bench-${process.pid}.js`, import.meta.url));
  const contents = paths.map((path) => `export * from './${path}';`).join('');
  const options = { bundle: true, packages: 'external', platform: 'node', format: 'esm' };
  await build({ stdin: { contents, resolveDir: '.' }, outfile, ...options });
  return import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
}

/** An account with a cleared environment, which is removed at exit. Its PATH has no agent host. */
export function scratchAccount() {
  const home = mkdtempSync(join(tmpdir(), 'hookgate-bench-'));
  process.on('exit', () => rmSync(home, { recursive: true, force: true }));
  const [project, state, bin] = ['project', 'state', 'bin'].map((name) => join(home, name));
  for (const directory of [project, bin]) mkdirSync(directory);
  for (const name of ['sh', 'curl', 'grep']) symlinkSync(which.sync(name), join(bin, name));
  const options = { cwd: project, env: { HOME: home, HOOKGATE_STATE_DIR: state, PATH: bin } };

  function run(program, args, more) {
    const result = spawnSync(program, args, { ...options, encoding: 'utf8', maxBuffer: 2 ** 30, ...more });
    if (result.status !== 0) throw new Error(`${args.join(' ').slice(0, 200)} failed: ${result.stderr}`);
    return result.stdout;
  }
  return { home, project, state, options, run, hookgate: (...args) => run(process.execPath, [CLI, ...args]) };
}

/** `hookgate serve` with its default settings. */
export async function startGateway({ options, state } = scratchAccount()) {
  const began = performance.now();
  const stdio = ['ignore', 'pipe', 'ignore'];
  const child = spawn(process.execPath, [CLI, 'serve', '--port', '0'], { ...options, stdio });
  process.on('exit', () => child.kill('SIGKILL'));
  const [url] = /http\S+/.exec(await once(child.stdout, 'data'));
  const startMs = performance.now() - began;
  const tokenOf = (role) => readFileSync(join(state, `${role}.token`), 'utf8').trim();
  const headers = { authorization: `Bearer ${tokenOf('admin')}` };
  const agent = new Agent({ keepAlive: true });

  /** A POST, or without a body a GET. Gives the response once it starts. */
  async function open(path, body) {
    const sent = request(url + path, { method: body ? 'POST' : 'GET', headers, agent });
    const [response] = await once(
      sent.end(typeof body === 'object' ? JSON.stringify(body) : body),
      'response',
    );
    if (response.statusCode !== 200) throw new Error(`${path}: ${await text(response)}`);
    return response;
  }
  const read = async (path, body) => text(await open(path, body));
  const metric = async (name) =>
    Number(new RegExp(`^hookgate_${name} (.+)`, 'm').exec(await read('/metrics'))[1]);

  return {
    url,
    startMs,
    agentToken: tokenOf('agent'),
    open,
    read,
    json: async (path, body) => JSON.parse(await read(path, body)),
    metric,
    async stop() {
      agent.destroy();
      if (child.kill()) await once(child, 'close');
    },
  };
}

/** Calls `work` with each number below `count`, several at a time. */
export async function inParallel(count, work, atOnce = 32) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}

export async function millisecondsOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function quantile(samples, share = 0.5) {
  return Number(samples.toSorted((a, b) => a - b)[Math.floor(samples.length * share)].toPrecision(3));
}
