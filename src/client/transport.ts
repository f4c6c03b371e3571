import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { homedir } from 'node:os';
import { withHome } from '../support/home.js';

/** Shorter than any host's own deadline, so that it is always we who give up, and refuse. */
export const CLIENT_DEADLINE_SECONDS = 55;

/** Twice the largest request, since a reply may repeat it with placeholders. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export interface Address {
  url: string;
  /** Read for every request, so that a new token needs no restart. It may start with `~/`. */
  tokenFile?: string;
  token?: string;
  deadlineMs?: number;
  /** What the user types to start the gateway, if that is more than `hookgate serve`. */
  startCommand?: string;
}

export const tokenPath = ({ tokenFile = '' }: Address) => withHome(tokenFile, homedir());

/** The gateway gave no usable answer. The message says why, and what the user can do. */
export class GatewayError extends Error {
  override readonly name = 'GatewayError';
  /** The code of the gateway's problem document, if it sent one. */
  code?: unknown;
}

/** Whether the gateway would take a request that had less in it. */
export const wasTooMuch = (failure: unknown) =>
  failure instanceof GatewayError && ['too_large', 'overloaded', 'not_json'].includes(failure.code as string);

const startAdvice = (command = 'hookgate serve') => `Tell the user to start it with: ${command}`;
const DOCTOR_ADVICE = 'Tell the user to run: hookgate doctor';

export const reasonOf = (thrown: unknown) => (thrown instanceof Error ? thrown.message : String(thrown));

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** JSON over connections that stay open. Nothing is read or checked until the first request. */
export class Transport {
  #agent: http.Agent | undefined;

  constructor(private readonly address: Address) {}

  /** Sends `body` as a POST, or without one a GET. Anything but a 200 with a JSON object is a `GatewayError`. */
  async request(path: string, body?: unknown, signal?: AbortSignal): Promise<Record<string, unknown>> {
    const headers = { authorization: `Bearer ${this.#token()}`, 'content-type': 'application/json' };
    const { status, text } = await this.#exchange(path, headers, serialise(body), signal).catch(
      (cause: unknown) => {
        if (signal?.aborted) throw new GatewayError('the call was cancelled.', { cause });
        throw new GatewayError(
          `its gateway did not answer (${reasonOf(cause)}). ${startAdvice(this.address.startCommand)}`,
          { cause },
        );
      },
    );
    const reply = parseObject(text);
    if (status === 200 && reply) return reply;
    if (typeof reply?.detail !== 'string') throw this.unreadable();
    const problem = new GatewayError(`its gateway answered ${status}: ${reply.detail}\n${DOCTOR_ADVICE}`);
    throw Object.assign(problem, { code: reply.code });
  }

  unreadable(): GatewayError {
    return unreadableReply(this.address.startCommand);
  }

  close(): void {
    this.#agent?.destroy();
  }

  #token(): string {
    try {
      return (this.address.token ?? readFileSync(tokenPath(this.address), 'utf8')).trim();
    } catch (cause) {
      throw new GatewayError(
        `its token cannot be read (${reasonOf(cause)}). ${startAdvice(this.address.startCommand)}`,
        { cause },
      );
    }
  }

  #exchange(path: string, headers: Record<string, string>, body: string | undefined, signal?: AbortSignal) {
    const { url, deadlineMs = CLIENT_DEADLINE_SECONDS * 1000 } = this.address;
    let deadline: NodeJS.Timeout;
    let current: http.ClientRequest | undefined;
    let settled = false;
    return new Promise<{ status?: number; text: string }>((resolve, reject) => {
      const giveUp = (error: Error) => {
        settled = true;
        reject(error);
        current?.destroy();
      };
      const receive = (response: http.IncomingMessage) => {
        const chunks: Buffer[] = [];
        let size = 0;
        response.on('error', giveUp).on('data', (chunk: Buffer) => {
          if ((size += chunk.length) > MAX_REPLY_BYTES) giveUp(new Error('its reply does not end'));
          else chunks.push(chunk);
        });
        response.on('end', () =>
          resolve({ status: response.statusCode, text: Buffer.concat(chunks).toString() }),
        );
      };
      const protocol = url.startsWith('https:') ? https : http;
      // An agent of our own, because the global one may follow proxy variables.
      const agent = (this.#agent ??= new protocol.Agent({ keepAlive: true }));
      const send = () => {
        const options = { method: body === undefined ? 'GET' : 'POST', headers, agent, signal };
        const request = protocol.request(url.replace(/\/$/, '') + path, options, receive);
        current = request;
        request.on('error', (error: NodeJS.ErrnoException) => {
          // A kept connection may have ended with a gateway that has since been started again.
          const stale = request.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
          if (stale && !settled) send();
          else giveUp(error);
        });
        request.end(body);
      };
      deadline = setTimeout(() => giveUp(new Error(`no reply in ${deadlineMs / 1000} s`)), deadlineMs);
      send();
    }).finally(() => clearTimeout(deadline));
  }
}

export function unreadableReply(startCommand?: string): GatewayError {
  return new GatewayError(
    `what answers at its gateway's address is not Hookgate. ${startAdvice(startCommand)}`,
  );
}

function serialise(body: unknown): string | undefined {
  try {
    return JSON.stringify(body);
  } catch (cause) {
    const problem = new GatewayError(`it cannot be written as JSON (${reasonOf(cause)}).`, { cause });
    throw Object.assign(problem, { code: 'not_json' });
  }
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
