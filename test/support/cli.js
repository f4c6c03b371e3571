import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, symlinkSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { scratchDirectory, writeFiles } from './scratch.js';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

const TOOL_NAMES =
  'sh bash env curl git grep sed awk cat ls head tail tr cut sort wc find touch mkdir rm mv cp chmod sleep uname which id dirname basename readlink mktemp printenv tee ps'.split(
    ' ',
  );
const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((directory) => join(directory, name))
    .find(existsSync) ?? [];
const SYSTEM_TOOLS = [process.execPath, ...TOOL_NAMES.flatMap(onPath)];

/** Starts a program that ends with the test, at the latest. `done` gives `{code, stdout, stderr}`. */
export function launch(program, args, options) {
  const child = spawn(program, args, { ...options, stdio: 'pipe' });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(options.input);
  const done = once(child, 'close').then(([code]) => ({ code, ...output }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await done;
  });
  return { child, output, done };
}

/**
 * A scratch account with a cleared environment: a home, a project in it and a state directory. Its PATH is only
 * its own `bin`, with links to basic tools, so it has no agent host but those that a test puts there.
 */
export function scratchMachine({ home: homeFiles = {}, state: stateFiles = {}, env: extraEnv = {} } = {}) {
  const root = scratchDirectory({ 'home/project/.keep': '', 'bin/.keep': '' });
  const [home, state, bin] = ['home', 'state', 'bin'].map((name) => join(root, name));
  const project = join(home, 'project');
  writeFiles(home, homeFiles);
  writeFiles(state, stateFiles);
  for (const tool of SYSTEM_TOOLS) symlinkSync(tool, join(bin, basename(tool)));
  const env = { HOME: home, HOOKGATE_STATE_DIR: state, PATH: bin, ...extraEnv };
  const start = (...args) => launch(process.execPath, [CLI, ...args], { env, cwd: project });
  return { root, home, project, state, bin, env, start, hookgate: (...args) => start(...args).done };
}
