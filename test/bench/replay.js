// Usage: npm run build && node test/bench/replay.js [records]
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { programPath } from '../system/programs.js';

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

const root = mkdtempSync(join(tmpdir(), 'hookgate-bench-'));
const hookgate = (...args) => ['dist/cli.js', '--state-dir', join(root, 'state'), ...args];

async function fillAudit() {
  const gateway = spawn(process.execPath, hookgate('serve', '--port', '0'), {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  try {
    const [url] = /http:\S+/.exec(await once(gateway.stdout, 'data'));
    const headers = {
      authorization: `Bearer ${readFileSync(join(root, 'state/agent.token'), 'utf8').trim()}`,
    };
    let next = 0;
    const send = async () => {
      while (next < RECORDS) {
        const n = next++;
        const call = {
          hook_event_name: 'PreToolUse',
          session_id: `s${n % 300}`,
          cwd: join(root, 'project'),
          tool_name: 'Bash',
          tool_input: { command: COMMANDS[n % COMMANDS.length](n) },
        };
        await (
          await fetch(`${url}/v1/hosts/claude-code`, { method: 'POST', headers, body: JSON.stringify(call) })
        ).text();
      }
    };
    await Promise.all(Array.from({ length: 32 }, send));
  } finally {
    gateway.kill();
    await once(gateway, 'close');
  }
}

try {
  await fillAudit();
  for (const [file, text] of Object.entries(POLICIES)) {
    const directory = join(root, `policy-${file.split('.')[1]}`);
    mkdirSync(directory);
    writeFileSync(join(directory, file), text);
    const reportMemory =
      'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';
    const started = performance.now();
    const { stdout, stderr } = spawnSync(
      process.execPath,
      [
        '--import',
        reportMemory,
        ...hookgate('policy', 'replay', directory, '--json', '--opa', programPath('opa')),
      ],
      { encoding: 'utf8' },
    );
    const { judged, changed } = JSON.parse(stdout);
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
    const [megabytes, cpu] = [Math.round(maxRSS / 1024), ((userCPUTime + systemCPUTime) / 1e6).toFixed(1)];
    console.log(
      `${file}: ${judged} judged, ${changed} changed, ${seconds} s (${cpu} s of CPU), ${megabytes} MB, load ${loadavg()[0]}`,
    );
  }
} finally {
  rmSync(root, { recursive: true });
}
