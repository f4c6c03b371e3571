import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { HookgateError } from '../errors.js';
import type { Gateway } from '../gateway.js';
import { USER_TOKEN_PREFIX } from '../state/user-tokens.js';
import type { Principal, Route } from './route.js';

export const LOOPBACK_ADDRESS = /^(?:::1$|(?:::ffff:)?127\.)/;
const LOOPBACK_HOST = /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?$/i;

/** Keeps web pages out: those that reach loopback under a name of their own, and those from another origin. */
export function checkHostAndOrigin({ headers: { host = '', origin }, socket }: IncomingMessage): void {
  if (LOOPBACK_ADDRESS.test(socket.localAddress ?? '') && !LOOPBACK_HOST.test(host)) {
    throw new HookgateError('forbidden', 'The Host header must be localhost or a loopback address.');
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new HookgateError('forbidden', 'Requests from another Origin are not accepted.');
  }
}

/** The `via` of a principal who signed in through a console link. */
export const CONSOLE = 'console';

export function bearerOf({ headers }: IncomingMessage): string {
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
}

export function createAuthorizer({
  state,
  consoleSessions,
  userTokens,
}: Pick<Gateway, 'state' | 'consoleSessions' | 'userTokens'>): (
  request: IncomingMessage,
  access: Route['access'],
) => Principal {
  const tokens = (['agent', 'admin'] as const).map((role) => ({
    role,
    token: Buffer.from(state.token(role)),
  }));

  function principalOf(bearer: string): Principal | undefined {
    const given = Buffer.from(bearer);
    const role = tokens.find(
      ({ token }) => token.length === given.length && timingSafeEqual(token, given),
    )?.role;
    if (role) return { role, via: `${role}.token` };
    if (bearer.startsWith(USER_TOKEN_PREFIX)) {
      const user = userTokens.userOf(bearer);
      if (user !== undefined) return { role: 'agent', via: 'user token', user };
      throw new HookgateError(
        'unauthorized',
        "This user's token is revoked, or is not from this gateway. Get a new one from an administrator, and run: hookgate login",
      );
    }
    const name = consoleSessions.nameOf(bearer);
    return name === undefined ? undefined : { role: 'admin', via: CONSOLE, name };
  }

  return (request, access) => {
    if (
      access === 'anyone' ||
      (access === 'local' && LOOPBACK_ADDRESS.test(request.socket.remoteAddress ?? ''))
    )
      return { via: 'no token' };
    const principal = principalOf(bearerOf(request));
    if (!principal) {
      const file = access === 'admin' ? 'admin.token' : 'agent.token';
      throw new HookgateError(
        'unauthorized',
        `Send "Authorization: Bearer" with the ${file} of this gateway's state directory.`,
      );
    }
    if (access === 'admin' && principal.role !== 'admin')
      throw new HookgateError('forbidden', 'This needs admin.token.');
    return principal;
  };
}
