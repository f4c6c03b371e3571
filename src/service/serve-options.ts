import { resolve } from 'node:path';
import type { StateDirectory } from '../state.js';

const FILE = 'last-serve.json';

export interface ServeOptions {
  port?: number;
  listen?: string;
  config?: string;
  policy?: string;
  publish?: string;
}

/** The service and a bare `serve` start the gateway as it was last started, or it would lose its policy or its hosts' port. */
export function rememberServeOptions(
  state: StateDirectory,
  { port, listen, config, policy, publish }: ServeOptions,
): void {
  const options = {
    port,
    listen,
    config: config && resolve(config),
    policy: policy && resolve(policy),
    publish: publish && resolve(publish),
  };
  state.write(FILE, JSON.stringify({ v: 1, options }));
}

export function lastServeOptions(state: StateDirectory): ServeOptions {
  return (JSON.parse(state.read(FILE) || '{}') as { options?: ServeOptions }).options ?? {};
}

export function serveArguments(options: ServeOptions): string[] {
  return Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
}
