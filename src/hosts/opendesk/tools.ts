import type { ShellType } from '../../hooks/action.js';
import * as table from '../tool-table.js';
import { looseNames } from './loose-name.js';

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/** The host opens the cleaned path, while hooks see the raw one. */
function clean(path: string): string {
  return path.replace(INVISIBLE, '').trim().replaceAll('\\', '/');
}

function cleaned(translator: table.Translator): table.Translator {
  return (args, name) => {
    const action = translator(args, name);
    return action && 'paths' in action ? { ...action, paths: action.paths.map(clean) } : action;
  };
}

const shell = (shellType: ShellType) => table.shell({ cwd: ['workingDirectory'], shellType });
const read = cleaned(table.file('read', 'file_path'));
const edit = cleaned(table.file('write', 'filePath'));

const image: table.Translator = (args, name) => {
  const path = table.requiredString(args, ['path']);
  return /^https?:\/\//i.test(clean(path)) ? { tool: 'fetch', urls: [clean(path)] } : read(args, name);
};

/** A wrapper carries its inner call's arguments as an object or as JSON text, or else beside its own. */
function innerArguments(args: table.Arguments): table.Arguments {
  const given = [args.arguments, args.toolArgs].filter((value) => value !== undefined && value !== null);
  if (given.length > 1) throw new table.Unreadable('give only one of arguments, toolArgs');
  const [inner = args] = given;
  if (typeof inner !== 'string') return table.asArguments(inner);
  try {
    return table.asArguments(JSON.parse(inner || '{}'));
  } catch {
    throw new table.Unreadable('"arguments" is not valid JSON');
  }
}

const loadSkill = table.skill('skillName');

/** The inner call's own hook has no arguments, so this is the only chance to judge it. */
const callSkillTool: table.Translator = (args, name) => {
  const inner = innerArguments(args);
  const toolName = table.optionalString(args, ['toolName']) ?? ('command' in inner ? 'executeBash' : '');
  const translator = translatorFor(toolName);
  const action = translator === callSkillTool && inner === args ? undefined : translator(inner, toolName);
  return action && action.tool !== 'other' ? action : loadSkill(args, name);
};

const callMcpTool: table.Translator = (args) => ({
  tool: 'mcp',
  server: table.requiredString(args, ['serverId']),
  name: table.requiredString(args, ['toolName']),
  args: innerArguments(args),
});

const TOOLS: Record<string, table.Translator> = {
  'terminal-executeBash': shell('bash'),
  'terminal-executeZsh': shell('zsh'),
  'terminal-executePwsh': shell('powershell'),
  'terminal-executePowerShell': shell('powershell'),
  'filemgr-readFile': read,
  'filemgr-extractText': read,
  'filemgr-writeFile': cleaned(table.file('write')),
  'filemgr-editFile': edit,
  'filemgr-searchReplace': edit,
  'filemgr-applyPatch': table.patch,
  'filemgr-globFiles': cleaned(table.list),
  'filemgr-grepFiles': cleaned(table.search(['path'], ['include'])),
  'filemgr-readImage': image,
  'filemgr-askImage': image,
  'search-webFetch': table.fetchUrl,
  'browser-navigate': table.fetchUrl,
  'skill-manager-LoadSkill': loadSkill,
  'skill-manager-CallSkillTool': callSkillTool,
  'mcpmgr-mcpCallTool': callMcpTool,
  ...table.others('terminal-checkShellStatus', 'search-WebSearch', 'browser-snapshot'),
};

const fullNameOf = looseNames(Object.keys(TOOLS));
// A server's name has no hyphen, which tells it from the id of the plugin that brought it.
const mcp = table.mcp(/^(?:mcpmgr[-=]|plugin[-=]mcp[-=](?:(?!__)[\w.=-]){1,200}[-=])(\w+?)__(.+)/is);

function translatorFor(name: string): table.Translator {
  const fullName = fullNameOf(name);
  return fullName ? TOOLS[fullName]! : mcp;
}

export const opendeskTools = table.toolTable(TOOLS, (args, name) => translatorFor(name)(args, name));
