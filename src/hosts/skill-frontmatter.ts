import { closeSync, constants, fstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parse } from 'yaml';

const HEAD_BYTES = 64 * 1024;
const FRONT_MATTER = /^\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$/ms;

/** Each of `relativePaths` in `cwd` and in every directory above it, nearest first. */
export function foldersAbove(cwd: string, ...relativePaths: string[]): string[] {
  const here = relativePaths.map((path) => join(cwd, path));
  return dirname(cwd) === cwd ? here : [...here, ...foldersAbove(dirname(cwd), ...relativePaths)];
}

/**
 * The front matter of the skill `name`, for a host whose skill tool gives only a name. `folders` are the host's
 * skills folders. Where several hold such a skill, one that requires approval counts, whichever the host prefers.
 */
export function skillFrontmatter(name: string, folders: string[]): Record<string, unknown> | undefined {
  const bareName = name.replace(/.*[/:]/s, '').toLowerCase();
  const found = folders
    .flatMap((folder) => expand(join(folder, '*')))
    .flatMap((directory) => {
      // DeepSeek Harness also takes a single Markdown file for a skill.
      const fields =
        frontmatterOf(join(directory, 'SKILL.md')) ??
        (directory.endsWith('.md') ? frontmatterOf(directory) : undefined);
      // Some hosts name a skill after its folder, and some after its front matter.
      const names = [basename(directory), fields?.name];
      const isNamed = names.some((own) => typeof own === 'string' && own.toLowerCase() === bareName);
      return fields && isNamed ? [fields] : [];
    });
  return found.find((fields) => fields.requiresApproval) ?? found[0];
}

function expand(pattern: string): string[] {
  const [, parent, rest = ''] = /^(.*?)[/\\]\*((?:[/\\].*)?)$/s.exec(pattern) ?? [];
  if (parent === undefined) return [pattern];
  try {
    return readdirSync(parent).flatMap((name) => (name === '*' ? [] : expand(join(parent, name, rest))));
  } catch {
    return [];
  }
}

function frontmatterOf(path: string): Record<string, unknown> | undefined {
  const text = FRONT_MATTER.exec(headOf(path))?.[1];
  if (text === undefined) return undefined;
  // Hosts load skills whose YAML is broken, as by a colon in the description, so each field is read on its own.
  return Object.fromEntries(text.split(/^(?=[\w"'])/m).flatMap(fieldIn));
}

function fieldIn(yaml: string): [string, unknown][] {
  try {
    const value: unknown = parse(yaml, { logLevel: 'error' });
    return typeof value === 'object' && value !== null ? Object.entries(value) : [];
  } catch {
    const [, key, text = ''] = /^([\w-]+):(.*)/s.exec(yaml) ?? [];
    return key ? [[key, text.trim()]] : [];
  }
}

function headOf(path: string): string {
  let file: number | undefined;
  try {
    // Without O_NONBLOCK, opening a named pipe would stop the gateway.
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    if (!fstatSync(file).isFile()) return '';
    const head = Buffer.alloc(HEAD_BYTES);
    return new TextDecoder().decode(head.subarray(0, readSync(file, head)));
  } catch {
    return '';
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
