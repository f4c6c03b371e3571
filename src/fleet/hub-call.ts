import { HookgateError, messageOf } from '../errors.js';

const TIMEOUT_MS = 60_000;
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
  try {
    const response = await fetch(url + path, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      redirect: 'error',
      signal,
    });
    const reply = (await response.json().catch(() => undefined)) as
      { code?: HookgateError['code']; detail?: string } | undefined;
    if (response.ok && reply) return reply;
    throw new HookgateError(
      reply?.code ?? 'unavailable',
      reply?.detail ?? `${url} answered ${response.status}, and not as a hub does.`,
    );
  } catch (cause) {
    if (cause instanceof HookgateError) throw cause;
    const reason = messageOf((cause as Error).cause ?? cause);
    throw new HookgateError('unavailable', `The hub at ${url} does not answer (${reason}).`, { cause });
  }
}
