import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** This code runs from `src`, `dist` or `dist/chunks`. */
const ROOT = dirname(dirname(fileURLToPath(import.meta.url)).replace(/[\\/]chunks$/, ''));

/** A file of this package. */
export function packageFile(...segments: string[]): string {
  return join(ROOT, ...segments);
}

export const VERSION = (JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as { version: string })
  .version;
