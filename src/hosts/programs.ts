import { spawnSync } from 'node:child_process';
import which from 'which';
import type { Machine } from './connection.js';

export function findProgram({ env }: Machine, name: string): string | undefined {
  return which.sync(name, { path: env.PATH ?? env.Path, nothrow: true }) ?? undefined;
}

/** What `name --version` says, or `undefined` when it is not on PATH. */
export function programVersion(machine: Machine, name: string): string | undefined {
  const program = findProgram(machine, name);
  if (!program) return undefined;
  const { stdout } = spawnSync(program, ['--version'], {
    env: machine.env,
    encoding: 'utf8',
    timeout: 20_000,
  });
  return /\d+\.\d+\.\d+/.exec(stdout ?? '')?.[0];
}

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, 'en', { numeric: true }) < 0;
}
