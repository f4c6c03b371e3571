import * as table from '../tool-table.js';

/**
 * The host takes each word of the prompt that parses as a URL, and its model reads the prose too. So both
 * readings are judged: the whole word, and what is left without the punctuation around it.
 */
function urlsIn(prompt: string): string[] {
  const words = prompt.split(/\s+/).filter((word) => word.includes('://'));
  return words.flatMap((word) => [
    ...(URL.canParse(word) ? [word] : []),
    ...(word.match(/https?:\/\/[^"'`<>()]*[^"'`<>().,;:!?]/gi) ?? []),
  ]);
}

const webFetch: table.Translator = (args) => {
  const urls = [...table.strings(args, ['url']), ...urlsIn(table.optionalString(args, ['prompt']) ?? '')];
  if (urls.length === 0)
    throw new table.Unreadable('"prompt" holds no URL that starts with http:// or https://');
  return { tool: 'fetch', urls: [...new Set(urls)] };
};

const grep = table.search(['dir_path'], ['include_pattern', 'include']);

// `mcp_<server>_<tool>` is ambiguous when the server's name has an underscore. A caller that knows the
// parts, from `mcp_context`, can name the tool `mcp__<server>__<tool>`.
const mcp = table.mcp(/^mcp_([^_]+)_(.+)/s);

export const geminiCliTools = table.toolTable(
  {
    run_shell_command: table.shell({ cwd: ['dir_path'] }),
    read_file: table.file('read', 'file_path'),
    read_many_files: table.file('read', 'include'),
    write_file: table.file('write', 'file_path'),
    replace: table.file('write', 'file_path'),
    list_directory: table.list,
    glob: table.list,
    grep_search: grep,
    search_file_content: grep,
    web_fetch: webFetch,
    activate_skill: table.skill('name'),
    ...table.others('google_web_search', 'invoke_agent', 'complete_task', 'write_todos', 'update_topic'),
    ...table.others('enter_plan_mode', 'read_background_output', 'list_background_processes'),
  },
  mcp,
);
