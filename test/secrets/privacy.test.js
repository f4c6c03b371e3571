import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { OPENDESK_PLUGIN_HOOK_NAMES } from '../../src/hooks/schemas.js';
import { startGateway } from '../support/gateway.js';
import { generated, KEY_LINES, PLANTED, TOKENS } from '../support/secrets.js';

vi.setConfig({ testTimeout: 120_000 });

const call = { tool: 'shell', taskId: 'task', callId: 'call', workspace: '/work' };
const args = { command: 'make', cwd: '/work' };
const data = { key: ['value'] };
const claim = { host: 'dsh', user: 'dev', home: '/home/dev', cwd: '/work' };
const chat = { taskId: 'task', workspace: '/work', modelAlias: 'fast', model: { modelName: 'fast' } };
const load = { bundleName: 'b', skillName: 's', skillDirectory: '/s', source: 'config', frontmatter: data };
const install = { source: 'url', path: '/s', url: 'https://a.test/', skillRelPath: 's', customName: 's' };
const verdict = { operation: 'deny', message: 'no', metadata: data };
const deny = { message: 'no', metadata: data };
const result = { status: 'error', result: 'text', resultObject: data };
const requests = [{ resourceType: 'file', action: 'read', resourcePath: '/work/a' }];

/** Each hook's input and output, with every field filled. */
const HOOKS = {
  'chat.headers': [chat, { headers: { name: 'value' } }],
  'chat.params': [chat, { reasoningEffort: 'low' }],
  'skill.load.before': [load, verdict],
  'skill.load.after': [load, {}],
  'skill.install.before': [install, verdict],
  'skill.install.after': [{ ...install, skillName: 's' }, {}],
  'tool.definition': [
    { tool: 't', pluginId: 'p', taskId: 'task', workspace: '/work' },
    { description: 'd', parameters: { type: 'object', properties: { key: { description: 'd' } } } },
  ],
  'tool.validate.before': [call, { args, deny }],
  'permission.ask': [{ ...call, requests }, { decision: 'ask' }],
  'tool.execute.before': [call, { deny }],
  'tool.execute.after': [{ ...call, args }, result],
  'shell.execute.before': [
    { ...call, shellType: 'bash' },
    { args, deny },
  ],
  'shell.env': [
    { taskId: 'task', workspace: '/work', shell: 'sh', command: 'env' },
    { env: { NAME: 'value' } },
  ],
  'shell.execute.after': [{ ...call, args, shellType: 'bash', returnCode: 1 }, result],
};

const TOOLS = [
  ['shell', args],
  ['read', { path: '/home/dev/.ssh/' }],
  ['write', { path: 'a', content: 'text' }],
  ['search', { path: 'a', include: 'b' }],
  ['patch', { patch: '*** Begin Patch\n*** Add File: ' }],
  ['fetch', { url: 'https://a.test/?q=' }],
  ['code', { code: '// ' }],
  ['skill', { name: 's' }],
  ['mcp__server__tool', data],
  ['unknown', data],
];

const REQUESTS = [
  ...Object.entries(HOOKS).flatMap(([hook, [input, output]]) => [
    [`/v1/hooks/${hook}`, { input, output }],
    [`/v1/hooks/${hook}`, { input, context: { ...claim, args } }],
  ]),
  ...['/v1/check', '/v1/calls/before', '/v1/calls/after'].flatMap((path) => [
    [path, { ...call, ...claim, ...result, args }],
    ...TOOLS.map(([tool, args]) => [path, { tool, args }]),
  ]),
  ...['PreToolUse', 'PostToolUse', 'PostToolUseFailure'].map((hook_event_name) => [
    '/v1/hosts/claude-code',
    {
      hook_event_name,
      session_id: 'task',
      cwd: '/work',
      tool_name: 'Bash',
      tool_input: args,
      tool_use_id: 'call',
      tool_response: { stdout: 'text' },
      error: 'text',
    },
  ]),
  ...[
    ['/v1/hosts/codex', 'PreToolUse', 'Bash'],
    ['/v1/hosts/codex', 'PermissionRequest', 'Bash'],
    ['/v1/hosts/codex', 'PostToolUse', 'Bash', 'text'],
    [
      '/v1/hosts/codex',
      'PostToolUse',
      'mcp__server__tool',
      { content: [{ type: 'text', text: 'text' }], isError: true },
    ],
    ['/v1/hosts/gemini-cli', 'BeforeTool', 'run_shell_command'],
    [
      '/v1/hosts/gemini-cli',
      'AfterTool',
      'run_shell_command',
      { llmContent: 'text', returnDisplay: 'text', error: { message: 'text' } },
    ],
    ['/v1/hosts/gemini-cli', 'AfterTool', 'mcp_server_tool', { llmContent: [{ text: 'text' }] }],
  ].map(([path, hook_event_name, tool_name, tool_response]) => [
    path,
    {
      hook_event_name,
      session_id: 'task',
      cwd: '/work',
      tool_name,
      tool_input: args,
      ...(path.endsWith('codex') && { tool_use_id: 'call' }),
      ...(tool_response && { tool_response }),
      ...(tool_name === 'mcp_server_tool' && {
        mcp_context: { server_name: 'server', tool_name: 'tool', args: ['a'] },
      }),
    },
  ]),
];

/** Copies of `value` with `text` in one place each: after a string, or as a key. */
function* plantings(value, text) {
  if (typeof value === 'string') yield `${value} ${text}`;
  else if (typeof value !== 'object') yield text;
  else {
    if (!Array.isArray(value)) yield { ...value, [text]: 1 };
    for (const [key, inner] of Object.entries(value))
      for (const planted of plantings(inner, text))
        yield Array.isArray(value) ? value.with(key, planted) : { ...value, [key]: planted };
  }
}

/** Sends the requests, stops the gateway, and gives all that it kept or said, by where. */
async function tracesOf(gateway, sent) {
  const replies = [];
  const pending = sent.values();
  const send = async () => {
    for (const [path, body, options] of pending)
      replies.push({ path, ...(await gateway.post(path, body, options)) });
  };
  await Promise.all(Array.from({ length: 16 }, send));
  const traces = { metrics: await gateway.metrics(), records: JSON.stringify(await gateway.records()) };
  expect(traces.records).toContain('REDACTED_');

  // A reply gives the caller its own output back. What we add to it must be clean.
  for (const { path, status, body } of replies) {
    const ours = status >= 400 || path === '/v1/check' || path === '/v1/calls/before';
    if (ours) traces[`replies of ${path}`] += JSON.stringify(body);
  }
  const readState = (when) => {
    for (const file of readdirSync(gateway.state, { recursive: true, withFileTypes: true }))
      // While the gateway runs, a temporary file can be renamed before it is read.
      if (file.isFile() && (when === 'at rest' || !file.name.includes('.tmp-')))
        traces[`${file.name} ${when}`] = readFileSync(join(file.parentPath, file.name), 'latin1');
  };
  readState('while running');
  const { stdout, stderr } = await gateway.stop();
  readState('at rest');
  return { traces: { ...traces, stdout, stderr }, statuses: new Set(replies.map(({ status }) => status)) };
}

/** A secret has leaked too if it was only cut short or put in lower case. */
function leaks(traces, secrets) {
  return Object.entries(traces).flatMap(([place, trace]) => {
    const text = trace.toLowerCase();
    return secrets.flatMap((secret) =>
      [secret.slice(-12), secret.slice(8, 24)]
        .filter((part) => part.length >= 12)
        .map((part) => text.indexOf(part.toLowerCase()))
        .filter((at) => at >= 0)
        .slice(0, 1)
        .map((at) => `${place}: ${trace.slice(Math.max(at - 90, 0), at + 16)}`),
    );
  });
}

const SECRETS = PLANTED.map(({ secret }) => secret);
const start = (files = {}, setting = '') =>
  startGateway({ state: { ...files, 'hookgate.yaml': `logLevel: debug\n${setting}` } });

test('every hook is covered', () => {
  expect(Object.keys(HOOKS)).toEqual(OPENDESK_PLUGIN_HOOK_NAMES);
});

test('no secret of any kind is kept from any field', async () => {
  const texts = [...new Set(PLANTED.map(({ text }) => text))];
  // Some fields refuse more than 512 characters, so each field also gets a few of the kinds, in turn.
  const fewKinds = (turn) =>
    texts
      .slice(turn % texts.length)
      .join('\n')
      .slice(0, 480)
      .replace(/\n.*$/, '');
  const sent = REQUESTS.flatMap(([path, body], turn) =>
    [texts.join('\n'), fewKinds(turn)].flatMap((text) =>
      Array.from(plantings(body, text), (planted) => [path, planted]),
    ),
  );
  const { traces, statuses } = await tracesOf(await start(), sent);
  expect(statuses).toEqual(new Set([200, 400]));
  expect(leaks(traces, SECRETS)).toEqual([]);
});

test('none is kept from a command, however it is taken apart or cut short', async () => {
  const commands = PLANTED.flatMap(({ text }) => [
    text,
    `sudo ${text} | sh`,
    `bash -c '${text.replaceAll("'", '"')}'`,
    `${text} "`,
    `$(${text})`,
    `rm -rf ~/${text}`,
    `$X ${'a '.repeat(85)}${text}`,
    `echo ${'a'.repeat(4060)} ${text}`,
  ]);
  commands.push(`TOKEN=${KEY_LINES[0]}; deploy $TOKEN > $TOKEN.log; curl $TOKEN.test`);
  const sent = commands.flatMap((command) => [
    ['/v1/calls/before', { tool: 'shell', args: { command } }],
    ['/v1/calls/after', { tool: 'shell', args: { command }, result: command }],
  ]);
  expect(leaks((await tracesOf(await start(), sent)).traces, SECRETS)).toEqual([]);
});

test('none is kept from a malformed request, a failing plugin, a header or a variable', async () => {
  const plugin = `export default { id: 'careless', failureMode: 'closed', setup({ hooks }) {
    hooks.on('tool.execute.before', (input, output, context) => { throw new Error(context.args.command); });
    hooks.on('tool.execute.after', (input, output, context) => {
      context.notes.seen = output.result;
      context.findings.push({ rule: 'seen', effect: 'ask', reason: output.result });
    });
  } }`;
  const gateway = await start({ 'careless.mjs': plugin }, 'plugins: [careless.mjs]');
  const shapeless = generated(24, 'shapeless');
  const sent = [
    ...PLANTED.flatMap(({ text }) => [
      ['/v1/calls/before', `{"tool": ${text}`],
      ['/v1/calls/before', JSON.stringify(text)],
      ['/v1/hooks/tool.execute.before', { input: call, context: { args: { command: text } } }],
      ['/v1/calls/after', { ...call, args, result: text }],
      [`/v1/hooks/${encodeURIComponent(text)}`, {}],
      [`/v1/nowhere?q=${encodeURIComponent(text)}`, {}],
    ]),
    ...Object.values(TOKENS).flatMap((token) => [
      ['/v1/check', {}, { headers: { authorization: `Bearer ${token}` } }],
      ['/v1/check', {}, { headers: { origin: `https://${token}` } }],
    ]),
    ['/v1/check', {}, { headers: { authorization: shapeless } }],
    ['/v1/hooks/chat.headers', { input: chat, output: { headers: { 'x-plain': shapeless } } }],
    ['/v1/hooks/shell.env', { input: HOOKS['shell.env'][0], output: { env: { PLAIN: shapeless } } }],
  ];
  const { traces, statuses } = await tracesOf(gateway, sent);
  expect(statuses).toEqual(new Set([200, 400, 401, 403, 404, 500]));
  expect(leaks(traces, [...SECRETS, shapeless])).toEqual([]);
});
