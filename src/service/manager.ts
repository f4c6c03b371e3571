import { spawnSync } from 'node:child_process';
import { HookgateError, messageOf } from '../errors.js';
import type { Machine } from '../hosts/connection.js';

export interface ServiceDefinition {
  /** The program and its arguments. */
  command: string[];
  /** A service manager starts us with a bare PATH, on which `opa` would be missing. */
  path: string;
}

/** The part of the operating system that keeps a user's programs running. */
export interface ServiceManager {
  file(machine: Machine): string;
  render(service: ServiceDefinition, machine: Machine): string;
  /** Starts it from the file as it is now, and at each login. */
  start(machine: Machine): void;
  stop(machine: Machine): void;
  /** The command that shows its log. */
  logs(machine: Machine): string;
}

export function runManager({ env }: Machine, program: string, ...args: string[]): void {
  const { status, stderr, error } = spawnSync(program, args, { env, encoding: 'utf8', timeout: 60_000 });
  if (status === 0) return;
  const cause = error ? messageOf(error) : stderr.trim();
  throw new HookgateError('unavailable', `\`${[program, ...args].join(' ')}\` failed: ${cause}`);
}
