import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readTextFile } from '../config/text-file.js';
import { HookgateError, messageOf } from '../errors.js';

/** Where the default pack's sources lie in a bundle. */
export const PACK_PREFIX = 'hookgate-pack/';

function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch (cause) {
    throw new HookgateError('invalid_config', `${directory} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

/** The files below `directory`, as sorted relative paths. Hidden ones are editors' and git's, so they are left out. */
export function listFiles(directory: string): string[] {
  return namesIn(directory)
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .sort()
    .flatMap((name) =>
      statSync(join(directory, name), { throwIfNoEntry: false })?.isDirectory()
        ? listFiles(join(directory, name)).map((inner) => `${name}/${inner}`)
        : name,
    );
}

export const isRego = (name: string) => /\.rego$/i.test(name);
export const isRegoTest = (name: string) => /_test\.rego$/i.test(name);

/** The text of each file that `wanted` accepts, keyed by `prefix` and its relative path. */
export function readSources(
  directory: string,
  wanted: (name: string) => boolean,
  prefix = '',
): Record<string, string> {
  return Object.fromEntries(
    listFiles(directory)
      .filter(wanted)
      .map((name) => [
        `${prefix}${name.replace(/\.rego$/i, '.rego')}`,
        readTextFile(join(directory, name)).replace(/\r\n?/g, '\n'),
      ]),
  );
}
