// The time that the OpenCode plugin adds to a call, through a real gateway, beside cc-safety-net's hook.
// Run: npm run build && node scripts/install-programs.js cc-safety-net && node test/bench/in-host.js
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { programPath } from '../system/programs.js';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const ROUNDS = 20;
const CALLS_PER_ROUND = 50;
const COMMANDS = [
  'git status --short',
  'npm test -- --run | tail -20',
  'grep -rn TODO src',
  'cd docs && ls -la',
];
const OUTPUT = 'src/index.ts:12: export const answer = compute(question);\n'.repeat(35);

const home = mkdtempSync(join(tmpdir(), 'hookgate-bench-'));
const project = join(home, 'project');
mkdirSync(project);
const options = { cwd: project, env: { HOME: home, HOOKGATE_STATE_DIR: join(home, 'state') } };
const gateway = spawn(process.execPath, [CLI, 'serve', '--port', '0'], options);

const times = {};
async function time(name, work) {
  const started = performance.now();
  await work();
  (times[name] ??= []).push(performance.now() - started);
}

async function shellCall(hooks, callID, command) {
  const input = { tool: 'bash', sessionID: 'bench', callID };
  const args = { command };
  await time('verdict', () => hooks['tool.execute.before'](input, { args }));
  await time('environment', () => hooks['shell.env']({ ...input, cwd: project }, { env: {} }));
  const output = { title: command, output: OUTPUT, metadata: { output: OUTPUT, exit: 0 } };
  await time('result', () => hooks['tool.execute.after']({ ...input, args }, output));
}

function peerHook(command) {
  const manifest = programPath('cc-safety-net');
  const script = join(dirname(manifest), JSON.parse(readFileSync(manifest, 'utf8')).bin['cc-safety-net']);
  const payload = { hook_event_name: 'PreToolUse', cwd: project, tool_name: 'Bash', tool_input: { command } };
  execFileSync(process.execPath, [script, 'hook', '--coding-cli'], {
    ...options,
    input: JSON.stringify(payload),
  });
}

try {
  await once(gateway.stdout, 'data');
  execFileSync(process.execPath, [CLI, 'connect', 'opencode'], options);
  copyFileSync(join(home, '.config/opencode/plugins/hookgate.js'), join(home, 'plugin.mjs'));
  const { default: plugin } = await import(pathToFileURL(join(home, 'plugin.mjs')).href);
  const hooks = await plugin.server({ directory: project, worktree: project });

  // The two take turns, so that they meet the same load. Every command differs, so that no cache helps.
  for (let round = 0; round < ROUNDS; round++) {
    const commandOf = (call) => `${COMMANDS[call % COMMANDS.length]} && echo ${round}-${call}`;
    for (let call = 0; call < CALLS_PER_ROUND; call++)
      await time('whole shell call', () => shellCall(hooks, `${round}-${call}`, commandOf(call)));
    await time('cc-safety-net', () => peerHook(commandOf(round)));
  }
  const rows = Object.entries(times).map(([name, samples]) => {
    const at = (share) =>
      Number(samples.toSorted((a, b) => a - b)[Math.floor(samples.length * share)].toFixed(2));
    return [name, { 'median ms': at(0.5), 'p95 ms': at(0.95) }];
  });
  console.table(Object.fromEntries(rows));
  console.log(`Load average: ${loadavg()[0].toFixed(1)}`);
} finally {
  gateway.kill();
  await once(gateway, 'close');
  rmSync(home, { recursive: true, force: true });
}
