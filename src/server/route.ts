import type { Request, Response } from 'express';
import type * as z from 'zod';
import type { Gateway } from '../gateway.js';
import type { Caller, CallerClaim } from '../hooks/context.js';
import type { Role } from '../state/directory.js';
import type { Salvage } from './body.js';

/** Who a request's credential says is calling. */
export interface Principal {
  role?: Role;
  /** The kind of credential, for the audit. */
  via: string;
  /** The person, where the credential names one. */
  name?: string;
  /** The user whose agents the credential speaks for, and no other's. */
  user?: string;
}

export interface Exchange<Body, Query, Parts = Gateway> {
  gateway: Parts;
  principal: Principal;
  /** Completes a claim about the agent that sent this request. */
  identify(this: void, claim: CallerClaim): Caller;
  body: Body;
  query: Query;
  request: Request;
  response: Response;
}

/** One entry serves both the router and the OpenAPI document. */
export interface Route<Body = unknown, Query = unknown, Parts = Gateway> {
  method: 'get' | 'post';
  /** In Express's spelling: `/v1/approvals/:id`. */
  path: string;
  summary: string;
  /** The least that may call it. `local` is anyone on loopback, and a token from elsewhere. */
  access: Role | 'local' | 'anyone';
  body?: z.ZodType<Body>;
  salvage?: Salvage;
  query?: z.ZodType<Query>;
  reply?: z.ZodType;
  /** Gives the JSON reply, or nothing when it has written the response itself. */
  handle(exchange: Exchange<Body, Query, Parts>): unknown;
}

export function defineRoute<Body, Query>(route: Route<Body, Query>): Route {
  return route;
}

/** `defineRoute` for routes that need only `Parts` of a gateway, so that any server which has those can serve them. */
export function routesOn<Parts>() {
  return <Body, Query>(route: Route<Body, Query, Parts>): Route<unknown, unknown, Parts> => route;
}
