import type { IncomingMessage } from 'node:http';
import { HookgateError } from '../../errors.js';
import type { Hub } from '../../fleet/hub/index.js';
import type { Machine } from '../../fleet/hub/machines.js';
import { personOf } from '../../fleet/hub/sessions.js';
import { personWith } from '../../fleet/hub/tokens.js';
import { bearerOf, checkHostAndOrigin, LOOPBACK_ADDRESS } from '../access.js';
import type { Principal } from '../route.js';
import type { HubRoute } from './route.js';
import { sessionSecretOf } from './session.js';

/** How requests reach the hub: on loopback alone, over its own TLS, or through a proxy that ends TLS. */
export interface Exposure {
  hasTls: boolean;
  /** The origin that the proxy serves. */
  proxy?: string;
}

export function checkOrigin(request: IncomingMessage, { hasTls, proxy }: Exposure): void {
  if (!hasTls && !proxy) return checkHostAndOrigin(request);
  const { origin, host } = request.headers;
  if (origin !== undefined && origin !== (proxy ?? `https://${host}`))
    throw new HookgateError('forbidden', 'Requests from another Origin are not accepted.');
}

export async function authorize(
  hub: Hub,
  request: IncomingMessage,
  access: HubRoute['access'],
  { proxy }: Exposure,
): Promise<{ principal: Principal; machine?: Machine }> {
  // Through a proxy on the same machine, the whole world comes from loopback.
  const isLocal = !proxy && LOOPBACK_ADDRESS.test(request.socket.remoteAddress ?? '');
  if (access === 'anyone' || (access === 'local' && isLocal)) return { principal: { via: 'no token' } };

  const token = bearerOf(request);
  if (access === 'machine') return { principal: { via: 'machine' }, machine: await hub.machineWith(token) };
  const owner = await personWith(hub.db, token);
  const person = owner ?? (await personOf(hub.db, 'session', sessionSecretOf(request)));
  if (!person)
    throw new HookgateError(
      'unauthorized',
      'Send "Authorization: Bearer" with the admin.token of the hub, or a token from `hookgate hub token create`.',
    );
  const isAdmin = person.role === 'admin';
  if (access === 'admin' && !isAdmin)
    throw new HookgateError('forbidden', "This needs an administrator's token.");
  return {
    principal: {
      role: isAdmin ? 'admin' : undefined,
      name: person.name,
      via: `${owner ? '' : 'console, '}token ${person.id}`,
    },
  };
}
