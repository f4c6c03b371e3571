// Usage: node test/bench/hooks.js [--commands FILE]
// The time that each kind of hook adds to a tool call, through a real gateway, beside cc-safety-net's hook.
import { copyFileSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { programPath } from '../system/programs.js';
import { millisecondsOf, quantile, scratchAccount, shellCommands, startGateway } from './support.js';

const ROUNDS = 40;
const CALLS_A_ROUND = 40;
const OUTPUT = 'src/index.ts:12: export const answer = compute(question);\n'.repeat(35);
const PEER = "cc-safety-net's hook, before";

const account = scratchAccount();
const { home, project } = account;
const gateway = await startGateway(account);

account.hookgate('connect', 'opencode');
copyFileSync(join(home, '.config/opencode/plugins/hookgate.js'), join(home, 'plugin.mjs'));
const { default: plugin } = await import(pathToFileURL(join(home, 'plugin.mjs')).href);
const inHost = await plugin.server({ directory: project, worktree: project });

// With no `claude` on PATH, this writes command hooks.
account.hookgate('connect', 'claude-code');
const { hooks } = JSON.parse(readFileSync(join(home, '.claude/settings.json'), 'utf8'));
const manifest = programPath('cc-safety-net');
const peerScript = join(dirname(manifest), JSON.parse(readFileSync(manifest, 'utf8')).bin['cc-safety-net']);

const times = {};
const time = async (name, work) => (times[name] ??= []).push(await millisecondsOf(work));
const runHook = (command, payload) => account.run('sh', ['-c', command], { input: JSON.stringify(payload) });

function eventsOf(command, id) {
  const call = {
    session_id: 'bench',
    cwd: project,
    tool_name: 'Bash',
    tool_input: { command },
    tool_use_id: id,
  };
  return {
    before: { hook_event_name: 'PreToolUse', ...call },
    after: { hook_event_name: 'PostToolUse', tool_response: { stdout: OUTPUT, stderr: '' }, ...call },
  };
}

const QUICK = {
  async 'native HTTP hook'(name, command, id) {
    for (const [stage, payload] of Object.entries(eventsOf(command, id)))
      await time(`${name}, ${stage}`, () => gateway.read('/v1/hosts/claude-code', payload));
  },
  async 'in-host plugin'(name, command, callID) {
    const input = { tool: 'bash', sessionID: 'bench', callID };
    const args = { command };
    const output = { title: command, output: OUTPUT, metadata: { output: OUTPUT, exit: 0 } };
    await time(`${name}, before`, () => inHost['tool.execute.before'](input, { args }));
    await time(`${name}, environment`, () => inHost['shell.env']({ cwd: project, ...input }, { env: {} }));
    await time(`${name}, after`, () => inHost['tool.execute.after']({ args, ...input }, output));
  },
};

// A call that asks would wait for an approver, so these are the commands that pass.
const commands = [];
for (const { command } of shellCommands()) {
  const { effect } = await gateway.json('/v1/check', {
    tool: 'shell',
    args: { command },
    workspace: project,
  });
  if (effect === 'pass') commands.push(command);
}

// They take turns, so that they meet the same load.
let sent = 0;
const nextCall = () => [commands[(++sent * 7919) % commands.length], `call-${sent}`];
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, send] of Object.entries(QUICK))
    for (let call = 0; call < CALLS_A_ROUND; call++) await send(name, ...nextCall());
  const { before, after } = eventsOf(...nextCall());
  await time('command hook, before', () => runHook(hooks.PreToolUse[0].hooks[0].command, before));
  await time('command hook, after', () => runHook(hooks.PostToolUse[0].hooks[0].command, after));
  await time(PEER, () => runHook(`'${process.execPath}' '${peerScript}' hook --coding-cli`, before));
}
await gateway.stop();

const rowOf = (samples) => ({
  'median ms': quantile(samples),
  'p95 ms': quantile(samples, 0.95),
  "share of the peer's": `1/${(quantile(times[PEER]) / quantile(samples)).toFixed(1)}`,
});
console.table(Object.fromEntries(Object.entries(times).map(([name, samples]) => [name, rowOf(samples)])));
