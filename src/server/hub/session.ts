import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { bearerOf } from '../access.js';

const COOKIE = '__Host-hookgate';
const COOKIE_VALUE = new RegExp(`(?:^|; *)${COOKIE}=([0-9a-f]{64})`);
const ATTRIBUTES = 'Path=/; Secure; HttpOnly; SameSite=Strict';

/**
 * Over HTTPS a console session has two halves. The bearer token is one that no other site can make a browser send,
 * and the cookie is one that no script can read. Plain loopback has no cookie: every local port would be sent it.
 */
export function sessionSecretOf(request: IncomingMessage): string {
  return `${bearerOf(request)} ${COOKIE_VALUE.exec(request.headers.cookie ?? '')?.[1] ?? ''}`;
}

/** Gives the secret of the session that `token` is part of. */
export function issueSession(response: ServerResponse, token: string, isSecure: boolean): string {
  const cookie = isSecure ? randomBytes(32).toString('hex') : '';
  if (isSecure) response.setHeader('set-cookie', `${COOKIE}=${cookie}; ${ATTRIBUTES}; Max-Age=43200`);
  return `${token} ${cookie}`;
}

export function clearSession(response: ServerResponse): void {
  response.setHeader('set-cookie', `${COOKIE}=; ${ATTRIBUTES}; Max-Age=0`);
}
