import { resolve } from 'node:path';
import * as z from 'zod';
import type { StateDirectory } from '../state/directory.js';

const FILE = 'last-serve.json';

const optionsSchema = z
  .object({
    port: z.number(),
    listen: z.string(),
    config: z.string(),
    policy: z.string(),
    publish: z.string(),
  })
  .partial();
const storedSchema = z.object({ v: z.literal(1), options: optionsSchema });

export type ServeOptions = z.output<typeof optionsSchema>;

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
  return (
    state.readJson(FILE, storedSchema, 'Run `hookgate serve --fresh`, with the options that you want.')
      ?.options ?? {}
  );
}

export function serveArguments(options: ServeOptions): string[] {
  return Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
}
