import { relative } from 'node:path';
import { HookgateError } from '../errors.js';
import { shellQuote } from '../support/shell-quote.js';
import {
  CLIENT_DEADLINE_SECONDS,
  connectionHeaders,
  gatewayUnavailable,
  type Connection,
  type Machine,
} from './connection.js';
import type { FileEdit } from './file-edits.js';
import { findProgram } from './programs.js';

export const hostPath = (host: string) => `/v1/hosts/${host}`;

export function headerFilePath({ state }: Machine, host: string): string {
  return state.file(`${host}.headers`);
}

/** The token stays out of the command line, which `ps` shows to anyone and hosts show to the model. */
export function headerFile(connection: Connection, host: string): FileEdit {
  const lines = Object.entries(connectionHeaders(connection)).map(([name, value]) => `${name}: ${value}\n`);
  return { path: headerFilePath(connection, host), content: lines.join(''), secret: true };
}

/** Why a command hook cannot work on this machine, if it cannot. */
export function curlObstacle(machine: Machine): string | undefined {
  if (process.platform === 'win32')
    return 'the hook needs a POSIX shell. On Windows, run the host and Hookgate in WSL';
  const missing = ['curl', 'grep'].find((program) => !findProgram(machine, program));
  return missing && `the hook needs ${missing}, which is not on PATH`;
}

export function requireCurl(machine: Machine, host: string): void {
  const obstacle = curlObstacle(machine);
  if (obstacle) throw new HookgateError('unavailable', `Cannot connect ${host}: ${obstacle}.`);
}

/** Exit 2 counts as a refusal only with a reason. */
export const refuseWith = (message: string) => `{ echo ${shellQuote(message)} >&2; exit 2; }`;

interface CurlOptions {
  /** The command that runs when there is no usable reply. */
  otherwise?: string;
  /** One command then serves every account of the machine. */
  managed?: boolean;
}

/**
 * A command hook that fails closed. Hosts let a call run after most failures, and after output that they cannot
 * read, so the reply is printed only if it has one of our shapes. Codex stops running a hook whose text has
 * changed, so no release may change this text.
 */
export function curlCommand(
  connection: Connection,
  host: string,
  { otherwise = refuseWith(gatewayUnavailable(connection)), managed = false }: CurlOptions = {},
): string {
  const path = headerFilePath(connection, host);
  const inHome = relative(connection.home, path);
  const headers =
    managed && !inHome.startsWith('..') ? `"@$HOME"${shellQuote(`/${inHome}`)}` : shellQuote(`@${path}`);
  const curl = [
    // -q must come first. It ignores .curlrc, which the environment could point anywhere.
    `curl -q -sSf --noproxy '*' --max-time ${CLIENT_DEADLINE_SECONDS}`,
    `-H 'content-type: application/json' -H ${headers}`,
    `--data-binary @- ${shellQuote(connection.url + hostPath(host))}`,
  ].join(' ');
  const ourShapes = `-e '{}' -e '{"hookSpecificOutput":{.*}}' -e '{"decision":".*}'`;
  return `${curl} | grep -ax ${ourShapes} || ${otherwise}`;
}
