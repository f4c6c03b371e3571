// Usage: node test/bench/interfaces.js [FILTER]
// Every route that takes an agent's data, and the everyday commands, on a small input and on large ones.
// Needs: node scripts/install-programs.js opa
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { programPath } from '../system/programs.js';
import { millisecondsOf, quantile, scratchAccount, startGateway } from './support.js';

const SIZES = { '1 kB': 1e3, '100 kB': 1e5, '1 MB': 1e6 };
const RUNS = 5;

const account = scratchAccount();
const gateway = await startGateway(account);
const workspace = account.project;

// No two inputs are alike, so that nothing is remembered from one run to the next.
let serial = 0;
const items = (bytes, each, make) => Array.from({ length: Math.ceil(bytes / each) }, () => make(serial++));
const source = (bytes) => items(bytes, 50, (n) => `  const value${n} = await load('item', ${n});`).join('\n');
const rows = (bytes) => items(bytes, 60, (id) => ({ id, title: `Item ${id}`, tags: ['a', 'b'] }));
const names = (bytes) => Object.fromEntries(items(bytes, 100, (n) => [`NAME_${n}`, 'v'.repeat(80)]));
const ids = () => ({ taskId: 'bench', callId: `call-${serial++}`, workspace });
const call = (tool, args) => ({ tool, args, canPrompt: true, ...ids() });
const heredoc = (bytes) => ({ command: `cat > src/a.ts <<'EOF'\n${source(bytes)}\nEOF` });
const patch = (bytes) =>
  `*** Begin Patch\n*** Add File: a.ts\n${source(bytes).replace(/^/gm, '+')}\n*** End Patch`;
const event = (name, tool, input, response) => ({
  hook_event_name: name,
  session_id: 'bench',
  cwd: workspace,
  tool_name: tool,
  tool_input: input,
  tool_response: response,
});
const hook = (name, body) => [`/v1/hooks/${name}`, body];
const inShell = (more) => ({ tool: 'shell', shellType: 'bash', ...ids(), ...more });
const ls = { command: 'ls' };
const success = (bytes) => ({ status: 'success', result: source(bytes) });
const skill = (bytes) => ({ bundleName: 'b', skillName: 's', frontmatter: { description: source(bytes) } });

const ROUTES = {
  'before: write': (bytes) => ['/v1/calls/before', call('write', { path: 'a.ts', content: source(bytes) })],
  'before: here-document': (bytes) => ['/v1/calls/before', call('shell', heredoc(bytes))],
  'before: inline code': (bytes) => [
    '/v1/calls/before',
    call('shell', { command: `node <<'EOF'\n${source(bytes)}\nEOF` }),
  ],
  'before: a script, of a tenth the size': (bytes) => [
    '/v1/calls/before',
    call('shell', { command: items(bytes / 10, 30, (n) => `cp src/${n}.ts out/${n}.ts`).join('\n') }),
  ],
  'before: MCP rows': (bytes) => ['/v1/calls/before', call('mcp__db__insert', { rows: rows(bytes) })],
  'permission: here-document': (bytes) => ['/v1/calls/permission', call('shell', heredoc(bytes))],
  'after: text': (bytes) => ['/v1/calls/after', { ...call('shell', ls), ...success(bytes) }],
  'after: rows': (bytes) => [
    '/v1/calls/after',
    { ...call('mcp__db__select', {}), resultObject: { rows: rows(bytes) } },
  ],
  check: (bytes) => ['/v1/check', call('shell', heredoc(bytes))],
  'Claude Code: Write': (bytes) => [
    '/v1/hosts/claude-code',
    event('PreToolUse', 'Write', { file_path: 'a.ts', content: source(bytes) }),
  ],
  "Claude Code: Read's result": (bytes) => [
    '/v1/hosts/claude-code',
    event('PostToolUse', 'Read', { file_path: 'a.ts' }, { type: 'text', file: { content: source(bytes) } }),
  ],
  'Codex: apply_patch': (bytes) => [
    '/v1/hosts/codex',
    event('PreToolUse', 'apply_patch', { command: patch(bytes) }),
  ],
  'Gemini CLI: a result': (bytes) => [
    '/v1/hosts/gemini-cli',
    event('AfterTool', 'run_shell_command', ls, { llmContent: source(bytes) }),
  ],
  'chat.headers': (bytes) => hook('chat.headers', { input: ids(), output: { headers: names(bytes) } }),
  'chat.params': (bytes) => hook('chat.params', { input: { ...ids(), model: names(bytes) } }),
  'tool.definition': (bytes) =>
    hook('tool.definition', {
      input: { tool: `tool${serial++}`, ...ids() },
      output: {
        description: 'A tool',
        parameters: {
          type: 'object',
          properties: Object.fromEntries(
            items(bytes, 100, (n) => [`p${n}`, { type: 'string', description: source(50) }]),
          ),
        },
      },
    }),
  'skill.load.before': (bytes) => hook('skill.load.before', { input: skill(bytes) }),
  'shell.env': (bytes) =>
    hook('shell.env', { input: { shell: 'bash', ...ls, ...ids() }, output: { env: names(bytes) } }),
  'shell.execute.before': (bytes) =>
    hook('shell.execute.before', { input: inShell(), output: { args: heredoc(bytes) } }),
  'tool.execute.before': (bytes) =>
    hook('tool.execute.before', { input: inShell(), context: { args: heredoc(bytes) } }),
  'shell.execute.after': (bytes) =>
    hook('shell.execute.after', { input: inShell({ args: ls, returnCode: 0 }), output: success(bytes) }),
};

const policy = join(account.home, 'policy');
const opa = ['--opa', programPath('opa')];
const COMMANDS = {
  '--help': ['--help'],
  'check, 100 kB': ['check', heredoc(1e5).command],
  'connect codex': ['connect', 'codex'],
  doctor: ['doctor'],
  'disconnect codex': ['disconnect', 'codex'],
  'policy init': ['policy', 'init', policy],
  'policy test': ['policy', 'test', policy, ...opa],
  'policy build': ['policy', 'build', policy, '-o', `${policy}.tar.gz`, ...opa],
  'scan, 20,000 calls': ['scan'],
  'approvals list': ['approvals', 'list'],
  'audit list': ['audit', 'list'],
  'audit checkpoint': ['audit', 'checkpoint'],
  'audit verify': ['audit', 'verify'],
};

function writeTranscript() {
  const folder = join(account.home, '.claude/projects/bench');
  const lines = items(20_000, 1, (n) => {
    const content = [
      { type: 'tool_use', id: `t${n}`, name: 'Bash', input: { command: `grep -rn name${n} src | head` } },
    ];
    return JSON.stringify({ type: 'assistant', cwd: workspace, message: { content } });
  });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'session.jsonl'), lines.join('\n'));
}

/** A result is reported for a call that was judged. Without that, the gateway would search its audit for one. */
async function announce(path, { hook_event_name: name, input, ...body }) {
  const earlier = { PostToolUse: 'PreToolUse', AfterTool: 'BeforeTool' }[name];
  if (earlier) await gateway.read(path, { ...body, hook_event_name: earlier, tool_response: undefined });
  else if (path.endsWith('after')) await gateway.read('/v1/calls/before', input ?? body);
}

const chosen = (table) => Object.entries(table).filter(([name]) => name.includes(process.argv[2] ?? ''));
const routes = {};
for (const [name, make] of chosen(ROUTES))
  for (const [size, bytes] of Object.entries(SIZES)) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const [path, body] = make(bytes);
      await announce(path, body);
      const json = JSON.stringify(body);
      times.push(await millisecondsOf(() => gateway.read(path, json)));
    }
    (routes[name] ??= {})[`ms, ${size}`] = quantile(times);
  }
console.table(routes);

const others = {};
for (const path of [
  '/metrics',
  '/v1/status',
  '/v1/policy',
  '/v1/approvals',
  '/v1/audit',
  '/v1/audit/summary',
  '/console',
])
  others[`GET ${path}`] = { ms: Math.round(await millisecondsOf(() => gateway.read(path))) };
writeTranscript();
for (const [name, args] of chosen(COMMANDS))
  others[name] = { ms: Math.round(await millisecondsOf(() => account.hookgate(...args))) };
console.table(others);
await gateway.stop();
