import type { Action } from '../hooks/action.js';
import { list } from './text.js';

const PATH_KEYS = list(
  'path paths file files file_path filePath filepath filename file_paths directory dir absolute_path relative_path',
);
/** Arguments that show a path to be in a service, not on this machine. */
const REMOTE_KEYS = list('repo owner repository bucket project_id projectId container pod');

const VERBS: [RegExp, 'delete' | 'write' | 'list' | 'search'][] = [
  [/ (delete|remove|rm|unlink|trash) /, 'delete'],
  [/ (write|edit|create|append|save|update|replace|patch|insert|put|download|screenshot) /, 'write'],
  [/ (grep|search code|search content) /, 'search'],
  [/ (list|ls|tree|info|stat|exists|find|glob|search) /, 'list'],
];

const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** What an MCP call amounts to, going by the words in its name and the usual names of arguments. */
export function mcpEquivalents(name: string, args: unknown): Action[] {
  if (typeof args !== 'object' || args === null) return [];
  const strings = (keys: string[]) =>
    keys
      .flatMap((key) => (args as Record<string, unknown>)[key])
      .filter((value) => typeof value === 'string');
  const words = ` ${name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[\W_]+/g, ' ')
    .toLowerCase()} `;
  const shell = (...command: string[]): Action => ({ tool: 'shell', command: command.map(quote).join(' ') });
  const actions: Action[] = [];

  const [cwd] = strings(['cwd', 'workdir', 'working_directory']);
  if (/ (run|exec|execute|shell|bash|terminal|command|process) /.test(words))
    for (const command of strings(['command', 'cmd']))
      actions.push({ tool: 'shell', command: [command, ...strings(['args']).map(quote)].join(' '), cwd });
  for (const code of / (run|exec|execute|eval|repl) /.test(words) ? strings(['code']) : [])
    actions.push({
      tool: 'code',
      language: / (js|javascript|node) /.test(words) ? 'javascript' : 'python',
      code,
    });
  for (const sql of strings(
    / (sql|query|execute|migration) /.test(words) && !/ (search|docs?) /.test(words)
      ? ['sql', 'query', 'statement']
      : ['sql'],
  ))
    actions.push(shell('psql', '-c', sql));
  const urls = strings(['url', 'urls', 'uri']);
  if (urls.length > 0) actions.push({ tool: 'fetch', urls });

  if (strings(REMOTE_KEYS).length > 0) return actions;
  const [source, destination] = [strings(['source', 'src', 'from']), strings(['destination', 'dest', 'to'])];
  const transfer = / (move|rename) /.test(words) ? 'mv' : words.includes(' copy ') ? 'cp' : undefined;
  if (transfer && source.length > 0) actions.push(shell(transfer, '--', ...source, ...destination));
  const paths = strings(PATH_KEYS);
  const tool = VERBS.find(([pattern]) => pattern.test(words))?.[1] ?? 'read';
  return paths.length > 0 ? [...actions, { tool, paths }] : actions;
}
