import type { Hub } from '../../fleet/hub/index.js';
import type { Author } from '../../fleet/hub/ledger.js';
import type { Machine } from '../../fleet/hub/machines.js';
import type { Exchange, Principal, Route } from '../route.js';

export interface HubExchange<Body, Query> extends Omit<Exchange<Body, Query, Hub>, 'identify'> {
  /** Only on a route for machines. */
  machine: Machine;
  /** Browsers reach the hub over HTTPS. */
  isSecure: boolean;
}

export interface HubRoute<Body = unknown, Query = unknown> extends Omit<
  Route<Body, Query>,
  'access' | 'handle'
> {
  /** The least that may call it. A machine's token opens only `machine` routes, and a person's never does. */
  access: Route['access'] | 'viewer' | 'machine';
  handle(exchange: HubExchange<Body, Query>): unknown;
}

export function hubRoute<Body, Query>(route: HubRoute<Body, Query>): HubRoute {
  return route;
}

/** One of the gateway's routes, which must not call `identify`: a hub serves no agent. */
export function shared(
  route: Route<unknown, unknown, Hub>,
  access: HubRoute['access'] = route.access,
): HubRoute {
  return { ...route, access } as unknown as HubRoute;
}

export const authorOf = ({ name = 'admin', via }: Principal): Author => ({ by: name, via });
