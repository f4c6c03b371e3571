import type { Action, ShellType, ToolTable } from '../hooks/action.js';

export type Arguments = Record<string, unknown>;

/** Reads one tool's arguments, and throws `Unreadable` when it cannot. */
export type Translator = (args: Arguments, name: string) => Action | undefined;

/** Its message names the argument at fault, and never repeats a value. */
export class Unreadable extends Error {}

export function asArguments(value: unknown): Arguments {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Arguments) : {};
}

/** `byPattern` is asked about the names that `tools` lacks. */
export function toolTable(tools: Record<string, Translator>, byPattern?: Translator): ToolTable {
  const translators = new Map(Object.entries(tools));
  return (name, args) => {
    try {
      return (translators.get(name) ?? byPattern)?.(asArguments(args), name);
    } catch (error) {
      // Anything else is a stack overflow, from wrappers nested without end.
      const problem = error instanceof Unreadable ? error.message : 'the arguments are nested too deeply';
      return { tool: 'unreadable', name, problem };
    }
  };
}

/** The distinct strings under any of `keys`, each of which may hold one or a list. */
export function strings(args: Arguments, keys: string[]): string[] {
  const found = new Set<string>();
  for (const key of keys) {
    const value = args[key] ?? [];
    for (const item of Array.isArray(value) ? value : [value]) {
      if (typeof item !== 'string') throw new Unreadable(`"${key}" must be a string`);
      if (item !== '') found.add(item);
    }
  }
  return [...found];
}

export function requiredStrings(args: Arguments, keys: string[]): string[] {
  const found = strings(args, keys);
  if (found.length === 0) throw new Unreadable(`"${keys[0]}" is missing`);
  return found;
}

/** One argument that may be spelled in several ways. If they disagree, we cannot know which the host uses. */
export function optionalString(args: Arguments, keys: string[]): string | undefined {
  let found: string | undefined;
  for (const key of keys) {
    const value = args[key];
    if (value === undefined || value === null) continue;
    if (typeof value !== 'string') throw new Unreadable(`"${key}" must be a string`);
    if (found !== undefined && found !== value) throw new Unreadable(`give only one of ${keys.join(', ')}`);
    found = value;
  }
  return found;
}

export function requiredString(args: Arguments, keys: string[]): string {
  const found = optionalString(args, keys);
  if (found === undefined) throw new Unreadable(`"${keys[0]}" is missing`);
  return found;
}

/** Hosts share tool names but not argument names. Every spelling is judged, so that none can be a decoy. */
const PATH = ['path', 'file_path', 'filePath', 'paths'];
const DIRECTORY = ['path', 'dir_path', 'paths'];

export function shell(options: { command?: string; cwd?: string[]; shellType?: ShellType } = {}): Translator {
  const { command = 'command', cwd: cwdKeys = [], shellType } = options;
  return (args) => {
    const cwd = optionalString(args, cwdKeys);
    return {
      tool: 'shell',
      command: requiredString(args, [command]),
      ...(shellType && { shellType }),
      ...(cwd && { cwd }),
    };
  };
}

/** `ownKeys` are this tool's spellings of the path. The first is the one that a refusal asks for. */
export function file(tool: 'read' | 'write' | 'delete', ...ownKeys: string[]): Translator {
  const keys = [...new Set([...ownKeys, ...PATH])];
  return (args) => ({ tool, paths: requiredStrings(args, keys) });
}

function directories(args: Arguments, keys: string[]): string[] {
  const found = strings(args, keys);
  return found.length > 0 ? found : ['.'];
}

export const list: Translator = (args) => ({ tool: 'list', paths: directories(args, DIRECTORY) });

export function search(pathKeys: string[], includeKeys: string[]): Translator {
  return (args) => {
    const include = optionalString(args, includeKeys);
    return { tool: 'search', paths: directories(args, pathKeys), ...(include && { include }) };
  };
}

export const patch: Translator = (args) => ({
  tool: 'patch',
  patch: requiredString(args, ['patch', 'patchText', 'command', 'input']),
});

export const fetchUrl: Translator = (args) => ({
  tool: 'fetch',
  urls: requiredStrings(args, ['url', 'urls']),
});

export function javascript(key: string): Translator {
  return (args) => ({ tool: 'code', language: 'javascript', code: requiredString(args, [key]) });
}

export function skill(...keys: string[]): Translator {
  return (args) => ({ tool: 'skill', name: requiredString(args, keys) });
}

/** A tool that we know, and that touches no file, process or address of the agent's choosing. */
export const other: Translator = (_, name) => ({ tool: 'other', name });

export function others(...names: string[]): Record<string, Translator> {
  return Object.fromEntries(names.map((name) => [name, other]));
}

/** For a tool that runs something only when it is given `key`. */
export function whenGiven(key: string, translator: Translator): Translator {
  return (args, name) => (args[key] === undefined ? undefined : translator(args, name));
}

/** `pattern` captures the server and the tool from the name. */
export function mcp(pattern: RegExp): Translator {
  return (args, fullName) => {
    const [, server, name] = pattern.exec(fullName) ?? [];
    return server && name ? { tool: 'mcp', server, name, args } : undefined;
  };
}

export const prefixedMcp = mcp(/^mcp__(.+?)__(.+)/s);
