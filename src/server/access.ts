import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { HookgateError } from '../errors.js';
import type { StateDirectory } from '../state.js';
import type { ConsoleSessions } from '../console-sessions.js';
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

export function createAuthorizer(
  state: StateDirectory,
  consoleSessions: ConsoleSessions,
): (request: IncomingMessage, access: Route['access']) => Principal {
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
