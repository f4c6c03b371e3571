import type * as z from 'zod';
import { ERROR_STATUS, HookgateError, messageOf, type ErrorCode } from '../errors.js';

const TIMEOUT_MS = 60_000;
const HINTS: [RegExp, string][] = [
  [
    /self.signed certificate|unable to (?:verify the first|get local issuer) certificate/,
    " For a private CA, start this program, or the gateway if one runs, with the CA's file in NODE_EXTRA_CA_CERTS.",
  ],
  [/wrong version number|packet length too long/, ' That port has no TLS. On loopback, use http://.'],
];
const LOOPBACK_NAME = /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])$/;

/** Refuses an address at which a token would cross a network in the clear. */
export function hubAddress(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && LOOPBACK_NAME.test(url.hostname)))
    return url.origin + url.pathname.replace(/\/+$/, '');
  throw new HookgateError(
    'invalid_request',
    "A hub's address starts with https://, or with http:// on loopback.",
  );
}

/** Sends `body` as a POST, or without one a GET, and gives the JSON reply. */
export async function callHub(
  hub: string,
  token: string,
  path: string,
  body?: object,
  signal = AbortSignal.timeout(TIMEOUT_MS),
): Promise<unknown> {
  const url = hubAddress(hub);
  // The complaint of `fetch` would quote it.
  if (/[^!-~]/.test(token))
    throw new HookgateError('invalid_request', "The hub's token must be one word of plain ASCII.");
  try {
    const response = await fetch(url + path, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      redirect: 'error',
      signal,
    });
    const reply = (await response.json().catch(() => undefined)) as
      { code?: ErrorCode; detail?: unknown } | undefined;
    if (response.ok && reply) return reply;
    if (reply?.code && Object.hasOwn(ERROR_STATUS, reply.code) && typeof reply.detail === 'string')
      throw new HookgateError(reply.code, reply.detail);
    throw new HookgateError(
      response.status === ERROR_STATUS.too_large ? 'too_large' : 'unavailable',
      `${url} answered ${response.status}, and not as a hub does.`,
    );
  } catch (cause) {
    if (cause instanceof HookgateError) throw cause;
    const reason = messageOf((cause as Error).cause ?? cause);
    const [, hint = ''] = HINTS.find(([symptom]) => symptom.test(reason)) ?? [];
    throw new HookgateError('unavailable', `The hub at ${url} does not answer (${reason}).${hint}`, {
      cause,
    });
  }
}

/** Runs a request that gives up after a time, or at `stop`, which may outlive any number of calls. */
export async function inTime<Result>(
  stop: AbortSignal | undefined,
  send: (signal: AbortSignal) => Promise<Result>,
  timeoutMs = TIMEOUT_MS,
): Promise<Result> {
  // Not `AbortSignal.any`: on Node 20 it leaks, and loses a timeout to the garbage collector.
  const request = new AbortController();
  const giveUp = () => request.abort(new Error('time ran out'));
  const timer = setTimeout(giveUp, stop?.aborted ? 0 : timeoutMs).unref();
  stop?.addEventListener('abort', giveUp);
  try {
    return await send(request.signal);
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener('abort', giveUp);
  }
}

/** A machine's POST, with a checked reply. */
export async function tellHub<Reply>(
  { hub, token }: { hub: string; token: string },
  path: string,
  body: object,
  schema: z.ZodType<Reply>,
  stop?: AbortSignal,
): Promise<Reply> {
  const { data } = schema.safeParse(await inTime(stop, (signal) => callHub(hub, token, path, body, signal)));
  if (data) return data;
  throw new HookgateError('unavailable', `What answers at ${hub} is not a Hookgate hub.`);
}
