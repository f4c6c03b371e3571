import { IS_HUB } from './server.js';

const NO_ANSWER = IS_HUB
  ? 'The hub does not answer.'
  : 'The gateway does not answer. Start it with: hookgate serve';
const TOKEN_KEY = 'hookgate.session';

export const sessionToken = () => localStorage.getItem(TOKEN_KEY);

/** Other tabs learn of a change through the browser's own `storage` event. This tells our own in the same way. */
function keepToken(token?: string): void {
  if (token) localStorage.setItem(TOKEN_KEY, token);
  else localStorage.removeItem(TOKEN_KEY);
  dispatchEvent(new Event('storage'));
}

interface RequestOptions {
  body?: object;
  signal?: AbortSignal;
  token?: string | null;
}

/** Sends `body` as a POST, or without one a GET. Throws an error whose message is for the user. */
export async function request<Reply>(
  path: string,
  { body, signal, token = sessionToken() }: RequestOptions = {},
): Promise<Reply> {
  const response = await fetch(path, {
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    cache: 'no-store',
    signal,
  }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  // A proxy answers in its own words while no replica does.
  const reply = (await response.json().catch(() => {
    throw new Error(NO_ANSWER);
  })) as Reply & { detail: string };
  if (response.ok) return reply;
  if (response.status === 401 && token === sessionToken()) keepToken();
  throw new Error(reply.detail);
}

export async function signIn(code: string): Promise<void> {
  keepToken((await request<{ token: string }>('/v1/console/sign-in', { body: {}, token: code })).token);
}

export function signOut(): void {
  void Promise.allSettled([request('/v1/console/sign-out', { body: {} })]).then(() => keepToken());
}
