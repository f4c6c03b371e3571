import { unescape } from 'node:querystring';
import express, { type ErrorRequestHandler, type Express } from 'express';
import { HookgateError } from '../errors.js';
import type { Gateway } from '../gateway.js';
import type { CallerClaim } from '../hooks/context.js';
import { nextTurn } from '../support/turn.js';
import { validate } from '../support/validate.js';
import { checkHostAndOrigin, createAuthorizer } from './access.js';
import { readJsonBody } from './body.js';
import { MAX_IN_FLIGHT, overloaded, perSecond } from './capacity.js';
import { hangUpSignal } from './hang-up.js';
import { sendJson, sendProblem } from './reply.js';
import type { Route } from './route.js';
import { auditRoutes } from './routes/audit.js';
import { approvalRoutes } from './routes/approvals.js';
import { breakGlassRoutes } from './routes/break-glass.js';
import { callRoutes } from './routes/calls.js';
import { checkRoute } from './routes/check.js';
import { consoleRoutes } from './routes/console.js';
import { hookRoutes } from './routes/hooks.js';
import { hostRoutes } from './routes/hosts.js';
import { ownRecordsRoute } from './routes/own-records.js';
import { overviewRoutes } from './routes/overview.js';
import { policyRoute } from './routes/policy.js';
import { sidecarRoutes } from './routes/sidecar.js';
import { statusRoutes } from './routes/status.js';
import { tokenRoutes } from './routes/tokens.js';

/** Express tries them in turn, so the busiest come first. */
export const ROUTES: Route[] = [
  ...callRoutes,
  ...hostRoutes,
  ...hookRoutes,
  checkRoute,
  ownRecordsRoute,
  ...auditRoutes,
  ...approvalRoutes,
  ...statusRoutes,
  ...overviewRoutes,
  policyRoute,
  ...breakGlassRoutes,
  ...tokenRoutes,
  ...sidecarRoutes,
  ...consoleRoutes,
];

export function createApp(gateway: Gateway): Express {
  const app = express().disable('x-powered-by').disable('etag');
  const authorize = createAuthorizer(gateway);
  // `listen` waits for these when it closes.
  const load = Object.assign(app.locals, { inFlight: 0 });

  for (const route of ROUTES) {
    app[route.method](route.path, async (request, response) => {
      checkHostAndOrigin(request);
      const principal = authorize(request, route.access);
      // A route that can salvage still records the call and answers it, as an error would let a result through.
      const isBusy = route.body !== undefined && load.inFlight >= MAX_IN_FLIGHT;
      if (load.inFlight >= 2 * MAX_IN_FLIGHT) throw overloaded();
      load.inFlight++;
      try {
        const body = route.body && validate(route.body, await readJsonBody(request, route.salvage, isBusy));
        const query = route.query && validate(route.query, request.query);
        const hangUp = () => hangUpSignal(response);
        const identify = (claim: CallerClaim) =>
          Object.assign(gateway.identify(claim, principal.user), { hangUp });
        await nextTurn();
        const reply = await route.handle({ gateway, principal, identify, body, query, request, response });
        if (reply !== undefined) sendJson(response, reply);
      } finally {
        load.inFlight--;
      }
    });
  }

  app.use((request) => {
    checkHostAndOrigin(request);
    throw new HookgateError(
      'not_found',
      `There is no ${request.method} ${unescape(request.path)}. ${siblingsOf(request.path)}`,
    );
  });
  app.use(problemHandler(gateway));
  return app;
}

/** A misspelt hook or host is answered with the names that exist. */
function siblingsOf(path: string): string {
  const parent = path.slice(0, path.lastIndexOf('/') + 1);
  const siblings = ROUTES.filter(
    (route) => route.path.startsWith(parent) && !route.path.includes('/', parent.length),
  );
  return siblings.length > 0
    ? `Try ${siblings.map((route) => `${route.method.toUpperCase()} ${route.path}`).join(', ')}.`
    : 'See docs/http.md.';
}

type Reporting = Pick<Gateway, 'log' | 'redactor'> & {
  instruments: Pick<Gateway['instruments'], 'requestErrors'>;
};

/** It never holds back a valid token: on loopback, every client has the same address. */
const MAX_UNAUTHORIZED_A_SECOND = 200;
/** Or anyone could fill the disk through the log. The metric counts them all. */
const MAX_LOGGED_A_SECOND = 20;

export function problemHandler({ log, redactor, instruments }: Reporting): ErrorRequestHandler {
  const [mayFailToSignIn, mayLog] = [perSecond(MAX_UNAUTHORIZED_A_SECOND), perSecond(MAX_LOGGED_A_SECOND)];
  return (error: unknown, request, response, _next) => {
    let problem = asProblem(error);
    if (problem.code === 'unauthorized' && !mayFailToSignIn()) {
      problem = new HookgateError('overloaded', 'Too many requests have come without a valid token.');
      response.setHeader('connection', 'close');
    }
    instruments.requestErrors.inc({ code: problem.code });
    // Decoded, so that the redactor can read it.
    const where = { method: request.method, path: unescape(request.path), code: problem.code };
    if (problem.code === 'internal') log.error({ ...where, err: error }, 'request failed');
    else if (mayLog()) log.warn(where, problem.message);

    if (response.headersSent) response.destroy();
    else sendProblem(response, problem.code, redactor.text(problem.message));
  };
}

function asProblem(error: unknown): HookgateError {
  if (error instanceof HookgateError) return error;
  if (error instanceof URIError)
    return new HookgateError('invalid_request', 'path: not valid percent-encoding');
  return new HookgateError('internal', 'The gateway failed. Its log has the cause.');
}
