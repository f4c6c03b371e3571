import { readFileSync } from 'node:fs';
import { HookgateError, messageOf } from '../errors.js';

/** Reads a file that a person wrote. A UTF-8 byte order mark is dropped. */
export function readTextFile(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (cause) {
    throw new HookgateError('invalid_config', `${path} cannot be read as UTF-8 text: ${messageOf(cause)}`, {
      cause,
    });
  }
}
