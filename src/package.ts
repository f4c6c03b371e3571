import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

/** A file of this package, found alike from the source and from any chunk of the build. */
export function packageFile(...segments: string[]): string {
  return join(dirname(require.resolve('hookgate/package.json')), ...segments);
}

export const VERSION = (require('hookgate/package.json') as { version: string }).version;
