import { HookgateError, messageOf } from './errors.js';
import type { Role, StateDirectory } from './state.js';

const ADDRESS_FILE = 'gateway.json';

export function publishAddress(state: StateDirectory, url: string): void {
  state.write(ADDRESS_FILE, JSON.stringify({ url, pid: process.pid }));
}

export function withdrawAddress(state: StateDirectory): void {
  state.remove(ADDRESS_FILE);
}

export function publishedAddress(state: StateDirectory): { url: string; pid: number } | undefined {
  const text = state.read(ADDRESS_FILE);
  return text ? (JSON.parse(text) as { url: string; pid: number }) : undefined;
}

/** The gateway that runs on a state directory. */
export class RunningGateway {
  readonly url: string;

  constructor(private readonly state: StateDirectory) {
    const address = publishedAddress(state);
    if (!address)
      throw new HookgateError(
        'unavailable',
        `No gateway is running on ${state.path}. Start one with: ${state.startCommand()}`,
      );
    this.url = address.url;
  }

  /** Sends `body` as a POST, or without one a GET, and gives the JSON reply. */
  async request<Reply>(role: Role, path: string, body?: unknown, timeoutMs = 10_000): Promise<Reply> {
    try {
      const response = await fetch(this.url + path, {
        ...(body === undefined ? {} : { method: 'POST', body: JSON.stringify(body) }),
        headers: { authorization: `Bearer ${this.state.token(role)}`, 'content-type': 'application/json' },
        signal: AbortSignal.timeout(timeoutMs),
      });
      const reply = (await response.json()) as Reply & { code: HookgateError['code']; detail: string };
      if (!response.ok) throw new HookgateError(reply.code, reply.detail);
      return reply;
    } catch (cause) {
      if (cause instanceof HookgateError) throw cause;
      const reason = messageOf((cause as Error).cause ?? cause);
      throw new HookgateError(
        'unavailable',
        `The gateway at ${this.url} does not answer (${reason}). Start it with: ${this.state.startCommand()}`,
        { cause },
      );
    }
  }

  /** Proves that it is our gateway, that it takes the agent token, and that it can give a verdict. */
  async probe(): Promise<void> {
    const { effect } = await this.request<{ effect?: string }>('agent', '/v1/check', {
      tool: 'shell',
      args: { command: 'true' },
    });
    if (!effect)
      throw new HookgateError('unavailable', `What answers at ${this.url} is not a Hookgate gateway.`);
  }
}
