import { resolve } from 'node:path';
import type { StateDirectory } from '../state.js';

const FILE = 'last-serve.json';

export interface ServeOptions {
  port?: number;
  listen?: string;
  config?: string;
  policy?: string;
}

/** The service starts the gateway as it was last started, or it would lose its policy or its hosts' port. */
export function rememberServeOptions(
  state: StateDirectory,
  { port, listen, config, policy }: ServeOptions,
): void {
  const options = { port, listen, config: config && resolve(config), policy: policy && resolve(policy) };
  state.write(FILE, JSON.stringify({ v: 1, options }));
}

export function lastServeArguments(state: StateDirectory): string[] {
  const { options = {} } = JSON.parse(state.read(FILE) || '{}') as {
    options?: Record<string, string | number>;
  };
  return Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
}
