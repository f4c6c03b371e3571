/** The Cordis plugin that runs inside DeepSeek Harness. The `@deepseek-ai` packages that it imports are the host's own. */
import type { Context } from '@deepseek-ai/cordis';
import { Client, type ClientSettings } from '../../client/index.js';
import { registerAgentTools, type ToolOptions } from './plugin/agent-tools.js';
import { installGate } from './plugin/gate.js';

/** `connect` declares it at the top of the file that it installs. */
declare const HOOKGATE_SETTINGS: ClientSettings;

export const name = 'hookgate';
export const inject = ['tools'];

/** Everything but the agent's tools. It imports nothing of the host's, so `doctor` can run it alone. */
export function enforce(ctx: Context): Client {
  const client = new Client(HOOKGATE_SETTINGS);
  installGate(ctx, client);
  return client;
}

export async function apply(ctx: Context, config?: ToolOptions): Promise<void> {
  await registerAgentTools(ctx, enforce(ctx), config ?? {});
}
