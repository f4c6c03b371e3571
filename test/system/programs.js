import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';

const platform = `${process.platform}-${process.arch}`;

/** The outside programs that system tests and benchmarks run, each pinned and in a folder of its own. */
export const PROGRAMS = {
  opa: { conda: ['opa=1.17.0'], path: 'bin/opa' },
  regal: { conda: ['regal=0.39.0'], path: 'bin/regal' },
  'claude-code': {
    npm: [`@anthropic-ai/claude-code-${platform}@2.1.358`],
    path: `node_modules/@anthropic-ai/claude-code-${platform}/claude`,
  },
};

/** A changed pin gets a new folder, so a stale copy is never used. */
export function programFolder(name) {
  const pin = createHash('sha256').update(JSON.stringify(PROGRAMS[name])).digest('hex').slice(0, 8);
  return join(envPaths('hookgate-test', { suffix: '' }).cache, `${name}-${pin}`);
}

export function programPath(name) {
  const path = join(programFolder(name), PROGRAMS[name].path);
  if (!existsSync(path))
    throw new Error(`${name} is not installed. Run: node scripts/install-programs.js ${name}`);
  return path;
}
