import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { HookgateError } from '../errors.js';
import type { Role, StateDirectory } from '../state.js';
import type { Principal, Route } from './route.js';

const LOOPBACK_ADDRESS = /^(?:::1$|(?:::ffff:)?127\.)/;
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

export function createAuthorizer(
  state: StateDirectory,
): (request: IncomingMessage, access: Route['access']) => Principal {
  const tokens = (['agent', 'admin'] as const).map((role) => ({
    role,
    token: Buffer.from(state.token(role)),
  }));

  function roleOf({ headers }: IncomingMessage): Role | undefined {
    const given = Buffer.from(/^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '');
    return tokens.find(({ token }) => token.length === given.length && timingSafeEqual(token, given))?.role;
  }

  return (request, access) => {
    if (
      access === 'anyone' ||
      (access === 'local' && LOOPBACK_ADDRESS.test(request.socket.remoteAddress ?? ''))
    )
      return { via: 'no token' };
    const role = roleOf(request);
    if (!role) {
      const file = access === 'admin' ? 'admin.token' : 'agent.token';
      throw new HookgateError(
        'unauthorized',
        `Send "Authorization: Bearer" with the ${file} of this gateway's state directory.`,
      );
    }
    if (access === 'admin' && role !== 'admin')
      throw new HookgateError('forbidden', 'This needs admin.token.');
    return { role, via: `${role}.token` };
  };
}
