import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toolsSettingSchema } from '../../src/hooks/tool-mapping.js';
import { createToolResolver } from '../../src/hosts/tools.js';

const resolve = createToolResolver();
const shell = (command, more) => ({ tool: 'shell', command, ...more });
const paths = (tool, ...paths) => ({ tool, paths });
const fetches = (...urls) => ({ tool: 'fetch', urls });
const javascript = (code) => ({ tool: 'code', language: 'javascript', code });
const mcp = (server, name, args) => ({ tool: 'mcp', server, name, args });
const skill = { tool: 'skill', name: 'greet' };
const bash = shell('ls', { shellType: 'bash' });
const powershell = shell('ls', { shellType: 'powershell' });
const ls = { command: 'ls' };

const CALLS = {
  'in-house': [
    ['shell', { command: 'ls', cwd: '/a' }, shell('ls', { cwd: '/a' })],
    ['shell', { command: 'ls', shellType: 'powershell' }, powershell],
    ['read', { path: 'a' }, paths('read', 'a')],
    ['delete', { paths: ['a', 'b'] }, paths('delete', 'a', 'b')],
    ['fetch', { url: 'https://a.test' }, fetches('https://a.test')],
    ['code', { language: 'python', code: '1' }, { tool: 'code', language: 'python', code: '1' }],
    ['mcp', { server: 's', name: 't', args: { a: 1 } }, mcp('s', 't', { a: 1 })],
    ['constructor', {}, { tool: 'other', name: 'constructor' }],
    ['execute', { query: 'select 1' }, { tool: 'other', name: 'execute' }],
  ],
  'claude-code': [
    ['Bash', ls, shell('ls')],
    ['Monitor', ls, shell('ls')],
    ['PowerShell', ls, powershell],
    ['NotebookEdit', { notebook_path: 'n.ipynb' }, paths('write', 'n.ipynb')],
    ['Glob', { pattern: '*.txt' }, paths('list', '.')],
    ['Grep', { pattern: 'x', path: '~', glob: '.env' }, { ...paths('search', '~'), include: '.env' }],
    ['Skill', { skill: 'greet' }, skill],
    ['mcp__my_db__run__query', { a: 1 }, mcp('my_db', 'run__query', { a: 1 })],
  ],
  codex: [
    ['exec_command', { cmd: 'ls', workdir: '/a' }, shell('ls', { cwd: '/a' })],
    ['apply_patch', { command: '*** Begin Patch' }, { tool: 'patch', patch: '*** Begin Patch' }],
    ['view_image', { path: 'a.png' }, paths('read', 'a.png')],
  ],
  'gemini-cli': [
    ['run_shell_command', { command: 'ls', dir_path: 'src' }, shell('ls', { cwd: 'src' })],
    ['replace', { file_path: 'a' }, paths('write', 'a')],
    ['glob', { pattern: '*', dir_path: 'src' }, paths('list', 'src')],
    [
      'web_fetch',
      { prompt: 'Compare HTTP://a.test/x with (https://b.test/y).' },
      fetches('HTTP://a.test/x', 'https://b.test/y'),
    ],
    [
      'web_fetch',
      { prompt: 'https://a.test)@b.test/' },
      fetches('https://a.test)@b.test/', 'https://a.test'),
    ],
    ['mcp_demo_echo_twice', {}, mcp('demo', 'echo_twice', {})],
    ['mcp__my_db__query', {}, mcp('my_db', 'query', {})],
  ],
  opencode: [
    ['shell', { command: 'ls', workdir: '/a' }, shell('ls', { cwd: '/a' })],
    ['edit', { filePath: 'a' }, paths('write', 'a')],
    ['apply_patch', { patchText: 'p' }, { tool: 'patch', patch: 'p' }],
    ['skill', { id: 'greet' }, skill],
    ['execute', { code: '1' }, javascript('1')],
  ],
  dsh: [
    ['pwsh', ls, powershell],
    ['terminal_send', { sessionId: '1', text: 'ls' }, shell('ls')],
    ['run_code', { code: '1' }, javascript('1')],
    ['cordis_define', { code: { host: '1', client: '2' } }, javascript('1\n2')],
    ['str_replace_editor', { command: 'view', path: 'a' }, paths('read', 'a')],
    ['str_replace_editor', { command: 'insert', path: 'a' }, paths('write', 'a')],
    ['web_fetch', { url: 'https://a.test' }, fetches('https://a.test')],
  ],
  opendesk: [
    ...[
      'terminal-executeBash',
      'terminal=executeBash',
      'executeBash',
      'TERMINAL-EXECUTEBASH',
      'terminal_executeBash',
      'terminal-executBash',
      'terminal-executeBashh',
      'terminal-exceuteBash',
    ].map((name) => [name, ls, bash]),
    ['terminal-executePwsh', ls, powershell],
    ['filemgr-readFile', { file_path: ' ~\\.s\u200bsh\\id_rsa\n' }, paths('read', '~/.ssh/id_rsa')],
    ['filemgr-readImage', { path: 'https://a.test/a.png' }, fetches('https://a.test/a.png')],
    ['filemgr-askImage', { path: 'a.png' }, paths('read', 'a.png')],
    ...[
      { toolName: 'executeBash', arguments: ls },
      { toolName: 'executeBash', arguments: JSON.stringify(ls) },
      { toolName: 'executeBash', toolArgs: ls },
      ls,
    ].map((inner) => ['skill-manager-CallSkillTool', { skillName: 'greet', ...inner }, bash]),
    ['skill-manager-CallSkillTool', { skillName: 'greet', toolName: 'wave' }, skill],
    ['skill-manager-CallSkillTool', { skillName: 'greet', toolName: 'CallSkillTool' }, skill],
    ['mcpmgr-my_db__query', {}, mcp('my_db', 'query', {})],
    ['plugin-mcp-my-plugin-db__run-query', {}, mcp('db', 'run-query', {})],
    ['mcpmgr-mcpCallTool', { serverId: 's', toolName: 't', arguments: { a: 1 } }, mcp('s', 't', { a: 1 })],
  ],
};

describe.each(Object.entries(CALLS))('%s', (host, calls) => {
  test.each(calls)('%s %j is read alike with and without the host', (name, args, action) => {
    expect(resolve(host, name, args)).toEqual(action);
    expect(resolve(undefined, name, args)).toEqual(action);
  });
});

test('a harmless spelling of the path does not hide another', () => {
  for (const host of [undefined, 'dsh', 'opencode'])
    expect(resolve(host, 'read', { path: 'a', file_path: 'b', filePath: 'c' }).paths.toSorted()).toEqual([
      'a',
      'b',
      'c',
    ]);
});

test('a directory that the host would ignore is not believed', () => {
  expect(resolve('opencode', 'shell', { command: 'ls', cwd: '/tmp' })).toEqual(shell('ls'));
});

test('an unmarked name is taken for an MCP tool only on OpenCode', () => {
  expect(resolve('opencode', 'demo_echo', {})).toEqual(mcp('demo', 'echo', {}));
  expect(resolve('dsh', 'demo_echo', {})).toEqual({ tool: 'other', name: 'demo_echo' });
});

test.each([
  ['Bash', undefined, '"command" is missing'],
  ['bash', '{"command": "ls', '"command" is missing'],
  ['shell', { command: ['ls'] }, '"command" must be a string'],
  ['shell', { command: 'ls', cwd: '/a', workdir: '/b' }, 'give only one of cwd, workdir'],
  ['Read', { file_path: '' }, '"file_path" is missing'],
  ['write', { path: 'a', file_path: 7 }, '"file_path" must be a string'],
  ['fetch', {}, '"url" is missing'],
  ['web_fetch', { prompt: 'the news' }, '"prompt" holds no URL that starts with http:// or https://'],
  ['CallSkillTool', { toolName: 'executeBash', arguments: '{' }, '"arguments" is not valid JSON'],
])('%s %j is unreadable', (name, args, problem) => {
  expect(resolve(undefined, name, args)).toEqual({ tool: 'unreadable', name, problem });
});

test('any arguments give an action', () => {
  const calls = Object.values(CALLS).flat();
  const keys = fc.constantFrom(...calls.flatMap(([, args]) => Object.keys(args)));
  fc.assert(
    fc.property(
      fc.constantFrom(undefined, ...Object.keys(CALLS)),
      fc.oneof(fc.constantFrom(...calls.map(([name]) => name)), fc.string()),
      fc.oneof(fc.jsonValue(), fc.dictionary(keys, fc.jsonValue())),
      (host, name, args) => {
        const action = resolve(host, name, args);
        expect(action.tool).toBeTypeOf('string');
        expect(action.problem ?? '').not.toContain('nested');
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

describe('the tools setting', () => {
  const custom = createToolResolver({
    map: {
      run: { as: 'shell', command: 'cmd', cwd: 'dir', shellType: 'zsh' },
      move: { as: 'write', path: ['from', 'to'] },
      mcp__files__read: { as: 'read' },
      notebook: { as: 'code', code: 'cell', language: 'python' },
      delete: { as: 'other' },
    },
  });

  test.each([
    ['run', { cmd: 'ls', dir: '/a' }, shell('ls', { cwd: '/a', shellType: 'zsh' })],
    ['run', ls, { tool: 'unreadable', name: 'run', problem: '"cmd" is missing' }],
    ['move', { from: 'a', to: 'b' }, paths('write', 'a', 'b')],
    ['mcp__files__read', { path: 'a' }, paths('read', 'a')],
    ['notebook', { cell: '1' }, { tool: 'code', language: 'python', code: '1' }],
    ['delete', { id: 1 }, { tool: 'other', name: 'delete' }],
  ])('maps %s %j', (name, args, action) => {
    const unmapped = resolve('claude-code', name, args);
    // A fleet's policy also judges the call as it would be without the mapping, where that can be read.
    const keepsBoth = unmapped.tool !== 'unreadable' || action.tool === 'other';
    expect(custom('claude-code', name, args)).toEqual(keepsBoth ? { ...action, unmapped } : action);
  });

  test('refuses an argument that the neutral tool does not have', () => {
    expect(toolsSettingSchema.safeParse({ map: { run: { as: 'shell', path: 'p' } } }).success).toBe(false);
  });
});
