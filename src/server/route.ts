import type { Request, Response } from 'express';
import type { z } from 'zod';
import type { Gateway } from '../gateway.js';
import type { Role } from '../state.js';

export interface Exchange<Body, Query> {
  gateway: Gateway;
  body: Body;
  query: Query;
  request: Request;
  response: Response;
}

/** One entry serves both the router and the OpenAPI document. */
export interface Route<Body = unknown, Query = unknown> {
  method: 'get' | 'post';
  /** In Express's spelling: `/v1/approvals/:id`. */
  path: string;
  summary: string;
  /** The least that may call it. `local` is anyone on loopback, and a token from elsewhere. */
  access: Role | 'local' | 'anyone';
  body?: z.ZodType<Body>;
  query?: z.ZodType<Query>;
  reply?: z.ZodType;
  /** Gives the JSON reply, or nothing when it has written the response itself. */
  handle(exchange: Exchange<Body, Query>): unknown;
}

export function defineRoute<Body, Query>(route: Route<Body, Query>): Route {
  return route;
}
