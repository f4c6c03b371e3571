// Usage: npm run build && node test/bench/replay.js [records]
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { programPath } from '../system/programs.js';
import { CLI, inParallel, scratchAccount, startGateway } from './support.js';

const RECORDS = Number(process.argv[2] ?? 100_000);
const COMMANDS = [
  (n) => `git diff --stat HEAD~${n % 50} && npm test -- src/part${n}.test.ts 2>&1 | tail -20`,
  (n) => `grep -rn "name${n}" src lib | head -40`,
  (n) => `sed -n 1,80p src/module${n}.ts`,
  (n) => `rm -rf build/${n} && mkdir -p build/${n} && cp -r assets/* build/${n}/`,
  (n) => `kubectl get pods -n team${n} --context ${n % 7 ? 'staging' : 'production'}`,
];
const POLICIES = {
  'policy.yaml':
    'paths: {protected: [~/project/db]}\ncommands: [{name: no_production, program: kubectl, options: {--context: prod*}, reason: r}]',
  'rule.rego':
    'package hookgate.rules.no_production\ndeny contains "r" if { some command in input.commands; "production" in command.args }',
};

const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

const account = scratchAccount();
const gateway = await startGateway(account);
await inParallel(RECORDS, (n) =>
  gateway.read('/v1/hosts/claude-code', {
    hook_event_name: 'PreToolUse',
    session_id: `s${n % 300}`,
    cwd: account.project,
    tool_name: 'Bash',
    tool_input: { command: COMMANDS[n % COMMANDS.length](n) },
  }),
);
await gateway.stop();

for (const [file, text] of Object.entries(POLICIES)) {
  const directory = join(account.home, `policy-${file.split('.')[1]}`);
  mkdirSync(directory);
  writeFileSync(join(directory, file), text);
  const args = [
    '--import',
    REPORT_MEMORY,
    CLI,
    'policy',
    'replay',
    directory,
    '--json',
    '--opa',
    programPath('opa'),
  ];
  const started = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, args, { ...account.options, encoding: 'utf8' });
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const { judged, changed } = JSON.parse(stdout);
  const mebibytes = Number(stderr.trim().split('\n').at(-1)) >> 10;
  console.log(`${file}: ${judged} judged, ${changed} changed, ${seconds} s, ${mebibytes} MiB`);
}
