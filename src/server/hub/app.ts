import { unescape } from 'node:querystring';
import express, { type ErrorRequestHandler, type Express } from 'express';
import { HookgateError } from '../../errors.js';
import { isOutage } from '../../fleet/hub/database.js';
import type { Hub } from '../../fleet/hub/index.js';
import type { Machine } from '../../fleet/hub/machines.js';
import { validate } from '../../support/validate.js';
import { problemHandler } from '../app.js';
import { readJsonBody } from '../body.js';
import { sendJson } from '../reply.js';
import { statusRoutes } from '../routes/status.js';
import { authorize, checkOrigin, type Exposure } from './access.js';
import { approvalRoutes } from './approval-routes.js';
import { auditRoutes } from './audit-routes.js';
import { consoleRoutes } from './console-routes.js';
import { fleetRoutes } from './fleet-routes.js';
import { machineRoutes } from './machine-routes.js';
import { shared, type HubRoute } from './route.js';

export const HUB_ROUTES: HubRoute[] = [
  ...machineRoutes,
  ...auditRoutes,
  ...fleetRoutes,
  ...approvalRoutes,
  ...consoleRoutes,
  ...statusRoutes.map((route) => shared(route)),
];

const explainOutage: ErrorRequestHandler = (error: unknown, _request, _response, next) =>
  next(
    isOutage(error) ? new HookgateError('unavailable', 'The hub cannot use its database just now.') : error,
  );

export function createHubApp(hub: Hub, exposure: Exposure): Express {
  const app = express().disable('x-powered-by').disable('etag');
  for (const route of HUB_ROUTES) {
    app[route.method](route.path, async (request, response) => {
      checkOrigin(request, exposure);
      const { principal, machine } = await authorize(hub, request, route.access, exposure);
      const body = route.body && validate(route.body, await readJsonBody(request));
      const query = route.query && validate(route.query, request.query);
      const exchange = {
        gateway: hub,
        principal,
        machine: machine as Machine,
        isSecure: exposure.hasTls || exposure.proxy !== undefined,
        body,
        query,
        request,
        response,
      };
      const reply = await route.handle(exchange);
      if (reply !== undefined) sendJson(response, reply);
    });
  }
  app.get('/', (_request, response) => response.redirect('/console'));
  app.use(({ method, path }) => {
    throw new HookgateError('not_found', `A hub has no ${method} ${unescape(path)}. See docs/hub.md.`);
  });
  return app.use(explainOutage, problemHandler(hub));
}
