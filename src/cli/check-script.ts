import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

/**
 * Nearly all the time of `check` is its start, so it has a build of its own in `dist`, with the bytecode that the
 * building Node made of it. Any other Node compiles the source.
 */
export function checkScript(dist: URL | string) {
  const source = new URL('check.js', dist);
  const bytecode = new URL(`check-${process.version}-${process.platform}-${process.arch}.bytecode`, dist);
  const script = new Script(readFileSync(source, 'utf8'), {
    filename: fileURLToPath(source),
    cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
  });
  const start = script.runInThisContext() as (require: NodeJS.Require, importMetaUrl: URL) => void;
  return { script, bytecode, run: () => start(createRequire(source), source) };
}
