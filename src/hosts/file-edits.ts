import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { writeFileSync } from 'atomically';
import { HookgateError, messageOf } from '../errors.js';

export interface FileEdit {
  path: string;
  /** The whole new content, or `undefined` to remove the file. */
  content: string | undefined;
  /** It holds a token, so only its owner may read it. */
  secret?: boolean;
}

export function changesFile({ path, content }: FileEdit): boolean {
  return content !== (existsSync(path) ? readFileSync(path, 'utf8') : undefined);
}

export function applyEdit({ path, content, secret }: FileEdit): void {
  try {
    if (content === undefined) return rmSync(path, { force: true });
    writeFileSync(path, content, secret ? { mode: 0o600 } : {});
    if (secret) chmodSync(path, 0o600);
  } catch (cause) {
    throw new HookgateError('unavailable', `Cannot change ${path}: ${messageOf(cause)}`, { cause });
  }
}
