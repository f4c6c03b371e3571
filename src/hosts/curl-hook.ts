import {
  CLIENT_DEADLINE_SECONDS,
  connectionHeaders,
  GATEWAY_UNAVAILABLE,
  type Connection,
  type Machine,
} from './connection.js';
import type { FileEdit } from './file-edits.js';

export const hostPath = (host: string) => `/v1/hosts/${host}`;

export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

export function headerFilePath({ state }: Machine, host: string): string {
  return state.file(`${host}.headers`);
}

/** The token stays out of the command line, which `ps` shows to anyone and hosts show to the model. */
export function headerFile(connection: Connection, host: string): FileEdit {
  const lines = Object.entries(connectionHeaders(connection)).map(([name, value]) => `${name}: ${value}\n`);
  return { path: headerFilePath(connection, host), content: lines.join(''), secret: true };
}

/**
 * A command hook that fails closed. Hosts let a call run after most failures, and after output that they cannot
 * read, so the reply is printed only if it has one of our shapes. Anything else is exit 2 with a reason.
 */
export function curlCommand(connection: Connection, host: string): string {
  const curl = [
    // -q must come first. It ignores .curlrc, which the environment could point anywhere.
    `curl -q -sSf --noproxy '*' --max-time ${CLIENT_DEADLINE_SECONDS}`,
    `-H 'content-type: application/json' -H ${shellQuote(`@${headerFilePath(connection, host)}`)}`,
    `--data-binary @- ${shellQuote(connection.url + hostPath(host))}`,
  ].join(' ');
  const ourShapes = `-e '{}' -e '{"hookSpecificOutput":{.*}}' -e '{"decision":".*}'`;
  return `${curl} | grep -ax ${ourShapes} || { echo ${shellQuote(GATEWAY_UNAVAILABLE)} >&2; exit 2; }`;
}
