import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileSync } from 'atomically';
import { HookgateError, messageOf } from '../errors.js';
import { START_SHARED, type Role, type StateDirectory } from './directory.js';

const ADDRESS_FILE = 'gateway.json';

/** Where the system service publishes its address. */
export const SHARED_DIRECTORY = '/run/hookgate';

interface Address {
  url: string;
  pid: number;
}

/** In the state directory and, for other users, in `shared`. */
export function publishAddress(state: StateDirectory, url: string, shared?: string): void {
  const text = JSON.stringify({ url, pid: process.pid });
  try {
    if (shared) writeFileSync(join(shared, ADDRESS_FILE), `${text}\n`, { mode: 0o644 });
  } catch (cause) {
    throw new HookgateError('unavailable', `Cannot publish the address in ${shared}: ${messageOf(cause)}`, {
      cause,
    });
  }
  state.write(ADDRESS_FILE, text);
}

export function withdrawAddress(state: StateDirectory, shared?: string): void {
  state.remove(ADDRESS_FILE);
  if (shared) rmSync(join(shared, ADDRESS_FILE), { force: true });
}

function addressIn(directory: string): Address | undefined {
  const file = join(directory, ADDRESS_FILE);
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Address) : undefined;
}

export function publishedAddress(state: StateDirectory): Address | undefined {
  return addressIn(state.sharedDirectory ?? state.path);
}

function whyNoGateway(state: StateDirectory, shared: string | undefined): string {
  if (shared)
    return `No shared gateway has published its address in ${shared}. Start it with: ${START_SHARED}`;
  const advice = addressIn(SHARED_DIRECTORY)
    ? "To use the machine's shared one, get a token from an administrator and run: hookgate login"
    : `Start one with: ${state.startCommand()}`;
  return `No gateway is running on ${state.path}. ${advice}`;
}

/** The gateway that runs on a state directory, or the shared one that its owner has logged in to. */
export class RunningGateway {
  readonly url: string;
  readonly #shared: string | undefined;

  /** With `login`, it tries a token that is not stored yet. */
  constructor(
    private readonly state: StateDirectory,
    private readonly login?: { directory: string; token: string },
  ) {
    this.#shared = login?.directory ?? state.sharedDirectory;
    const address = addressIn(this.#shared ?? state.path);
    if (!address) throw new HookgateError('unavailable', whyNoGateway(state, this.#shared));
    this.url = address.url;
  }

  /** Sends `body` as a POST, or without one a GET, and gives the JSON reply. */
  async request<Reply>(role: Role, path: string, body?: unknown, timeoutMs = 10_000): Promise<Reply> {
    if (role === 'admin' && this.#shared)
      throw new HookgateError(
        'forbidden',
        'Only an administrator can do this on the shared gateway, as its user and with its --state-dir.',
      );
    try {
      const token = this.login?.token ?? this.state.token(role);
      const response = await fetch(this.url + path, {
        ...(body === undefined ? {} : { method: 'POST', body: JSON.stringify(body) }),
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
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
        `The gateway at ${this.url} does not answer (${reason}). Start it with: ${this.#shared ? START_SHARED : this.state.startCommand()}`,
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
