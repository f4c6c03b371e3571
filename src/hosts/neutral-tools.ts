import type { ToolTable } from '../hooks/action.js';
import { type ToolMapping, type ToolsSetting, toolsSettingSchema } from '../hooks/tool-mapping.js';
import * as table from './tool-table.js';

function choice<Choice extends string>(args: table.Arguments, key: string, choices: Choice[]) {
  const value = table.optionalString(args, [key]);
  if (value === undefined || choices.includes(value as Choice)) return value as Choice | undefined;
  throw new table.Unreadable(`"${key}" must be one of ${choices.join(', ')}`);
}

const NEUTRAL_TOOLS = {
  shell: (args, name) =>
    table.shell({
      cwd: ['cwd', 'workdir'],
      shellType: choice(args, 'shellType', ['bash', 'zsh', 'powershell']),
    })(args, name),
  read: table.file('read'),
  write: table.file('write'),
  delete: table.file('delete'),
  search: table.search(['path', 'paths'], ['include']),
  list: table.list,
  patch: table.patch,
  fetch: table.fetchUrl,
  code: (args) => ({
    tool: 'code',
    language: choice(args, 'language', ['javascript', 'python']) ?? 'javascript',
    code: table.requiredString(args, ['code']),
  }),
  skill: table.skill('name', 'id'),
  mcp: (args) => ({
    tool: 'mcp',
    server: table.requiredString(args, ['server']),
    name: table.requiredString(args, ['name']),
    args: args.args,
  }),
} satisfies Record<string, table.Translator>;

export const neutralTools = table.toolTable(NEUTRAL_TOOLS);

function translatorOf(mapping: ToolMapping): table.Translator {
  switch (mapping.as) {
    case 'shell':
      return table.shell({ ...mapping, cwd: mapping.cwd ? [mapping.cwd] : [] });
    case 'read':
    case 'write':
    case 'delete':
      return (args) => ({ tool: mapping.as, paths: table.requiredStrings(args, [mapping.path].flat()) });
    case 'list':
      return (args, name) => table.list({ paths: table.strings(args, [mapping.path].flat()) }, name);
    case 'search':
      return table.search([mapping.path].flat(), mapping.include ? [mapping.include] : []);
    case 'patch':
      return (args) => ({ tool: 'patch', patch: table.requiredString(args, [mapping.patch]) });
    case 'fetch':
      return (args) => ({ tool: 'fetch', urls: table.requiredStrings(args, [mapping.url]) });
    case 'code':
      return (args) => ({
        tool: 'code',
        language: mapping.language,
        code: table.requiredString(args, [mapping.code]),
      });
    case 'skill':
      return table.skill(mapping.name);
    case 'other':
      return table.other;
  }
}

export function customTools(setting: ToolsSetting): ToolTable {
  const mappings = Object.entries(toolsSettingSchema.parse(setting).map ?? {});
  return table.toolTable(
    Object.fromEntries(mappings.map(([name, mapping]) => [name, translatorOf(mapping)])),
  );
}
