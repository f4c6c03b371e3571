import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import which from 'which';

const platform = `${process.platform}-${process.arch}`;

// Left to itself, npm picks Cordis plugins that this dsh cannot boot with, and leaves out packages that it needs.
const DSH_PACKAGES = [
  'cordis@4.0.1',
  ...['hmr@1.0.16', 'loader@1.0.2', 'include@1.0.6', 'timer@1.1.3', 'group@1.0.1'].map(
    (name) => `cordis-plugin-${name}`,
  ),
  'dsh@0.1.0-rc.8',
  ...`anonymous-user-id atomic-write bash-local code-runtime compaction fs invariants output-retention sandbox scope
      session-telemetry session-title-llm shell spill subagent-in-process-driver timeout workflow`
    .split(/\s+/)
    .map((name) => `dsh-${name}@0.1.0-rc.8`),
].map((name) => `@deepseek-ai/${name}`);

/**
 * The outside programs that system tests and benchmarks run. Each is pinned and in a folder of its own, but for
 * the `debian` kind, which is the system's own `command` on PATH.
 */
export const PROGRAMS = {
  opa: { conda: ['opa=1.17.0'], path: 'bin/opa' },
  regal: { conda: ['regal=0.39.0'], path: 'bin/regal' },
  chromium: { debian: ['chromium', 'fonts-dejavu-core'], command: 'chromium' },
  postgres: { debian: ['postgresql-15'], command: '/usr/lib/postgresql/15/bin/postgres' },
  nginx: { debian: ['nginx'], command: '/usr/sbin/nginx' },
  openssl: { debian: ['openssl'], command: 'openssl' },
  wrk: { debian: ['wrk'], command: 'wrk' },
  prometheus: { debian: ['prometheus'], command: 'prometheus' },
  promtool: { debian: ['promtool'], command: 'promtool' },
  'systemd-analyze': { debian: ['systemd'], command: 'systemd-analyze' },
  plistutil: { debian: ['libplist-utils'], command: 'plistutil' },
  codex: { npm: ['@openai/codex@0.177.4'], path: 'node_modules/.bin/codex' },
  'gemini-cli': { npm: ['@google/gemini-cli@0.72.0'], path: 'node_modules/.bin/gemini' },
  'cc-safety-net': { npm: ['cc-safety-net@2.4.5'], path: 'node_modules/cc-safety-net/package.json' },
  'claude-code': {
    npm: [`@anthropic-ai/claude-code-${platform}@2.1.358`],
    path: `node_modules/@anthropic-ai/claude-code-${platform}/claude`,
  },
  dsh: { npm: DSH_PACKAGES, path: 'node_modules/.bin/dsh' },
  'node-20': { conda: ['nodejs=20.19'], path: 'bin/node' },
  'node-24': { conda: ['nodejs=24.16'], path: 'bin/node' },
  'node-22': { conda: ['nodejs=22.22'], path: 'bin/node' },
  'opencode-1': {
    npm: [`opencode-${platform}@1.19.5`],
    path: `node_modules/opencode-${platform}/bin/opencode`,
  },
  'opencode-2': {
    npm: [`@opencode/cli-${platform}@2.2.5`],
    path: `node_modules/@opencode/cli-${platform}/bin/opencode`,
  },
};

/** A changed pin gets a new folder, so a stale copy is never used. */
export function programFolder(name) {
  const pin = createHash('sha256').update(JSON.stringify(PROGRAMS[name])).digest('hex').slice(0, 8);
  return join(envPaths('hookgate-test', { suffix: '' }).cache, `${name}-${pin}`);
}

export function programPath(name) {
  const { command, path: inFolder } = PROGRAMS[name];
  const path = command ? which.sync(command, { nothrow: true }) : join(programFolder(name), inFolder);
  if (!path || !existsSync(path))
    throw new Error(`${name} is not installed. Run: node scripts/install-programs.js ${name}`);
  return path;
}
