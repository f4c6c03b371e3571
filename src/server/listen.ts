import { once } from 'node:events';
import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Express } from 'express';
import { HookgateError, messageOf, systemCodeOf } from '../errors.js';

/** Longer than a callback's deadline, so that calls in flight are answered. */
const DRAIN_MS = 6000;
/** In all. A large result can take one deadline to be redacted, and another to be recorded. */
const FINISH_MS = 11_000;
const HEADERS_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 30_000;
/** A client that reuses a connection just as we close it sees a failure, and a failure refuses its call. */
const KEEP_ALIVE_MS = 10 * 60 * 1000;

export interface Listening {
  /** Where a client on this machine reaches the server. */
  url: string;
  close(): Promise<void>;
}

export async function listen(
  app: Express,
  address: string,
  port: number,
  tls?: { cert: Buffer; key: Buffer },
): Promise<Listening> {
  // Express would swap the prototype of every request and response, which more than halves its speed.
  class Request extends IncomingMessage {}
  class Response extends ServerResponse<Request> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request) as Express['request'];
  app.response = Object.setPrototypeOf(Response.prototype, app.response) as Express['response'];

  const options = {
    IncomingMessage: Request,
    ServerResponse: Response as typeof ServerResponse<Request>,
    requestTimeout: REQUEST_TIMEOUT_MS,
    headersTimeout: HEADERS_TIMEOUT_MS,
    connectionsCheckingInterval: 1000,
    keepAliveTimeout: KEEP_ALIVE_MS,
  };
  const server = tls ? createTlsServer({ ...options, ...tls }, app) : createServer(options, app);
  try {
    await once(server.listen(port, address), 'listening');
  } catch (cause) {
    const message =
      systemCodeOf(cause) === 'EADDRINUSE'
        ? `Port ${port} on ${address} is already in use. Stop what is using it, or choose another with --port.`
        : `Cannot listen on ${address}, port ${port}: ${messageOf(cause)}`;
    throw new HookgateError('conflict', message, { cause });
  }

  return {
    url: `${tls ? 'https' : 'http'}://${localHost(server.address() as AddressInfo)}`,
    async close() {
      const finishBy = performance.now() + FINISH_MS;
      // A connection that is busy now turns idle once its reply is sent.
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await once(server.close(), 'close');
      clearInterval(sweep);
      clearTimeout(deadline);
      // A call whose client has gone is still to be recorded.
      while (app.locals.inFlight > 0 && performance.now() < finishBy) await sleep(20);
    },
  };
}

function localHost({ address, family, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `127.0.0.1:${port}`;
  return `${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
