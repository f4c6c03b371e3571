import type { Registry } from 'prom-client';
import * as z from 'zod';
import { HookgateError } from '../../errors.js';
import { VERSION } from '../../package.js';
import { routesOn } from '../route.js';

const defineRoute = routesOn<{
  instruments: { registry: Registry };
  obstacle(): string | undefined | Promise<string | undefined>;
}>();

export const statusRoutes = [
  defineRoute({
    method: 'get',
    path: '/healthz',
    summary: 'The process is alive',
    access: 'anyone',
    reply: z.object({ status: z.literal('ok'), version: z.string() }),
    handle: () => ({ status: 'ok', version: VERSION }),
  }),
  defineRoute({
    method: 'get',
    path: '/readyz',
    summary: 'The gateway can judge and record a call',
    access: 'anyone',
    reply: z.object({ status: z.literal('ready') }),
    async handle({ gateway }) {
      const obstacle = await gateway.obstacle();
      if (obstacle) throw new HookgateError('unavailable', obstacle);
      return { status: 'ready' };
    },
  }),
  defineRoute({
    method: 'get',
    path: '/metrics',
    summary: "Metrics in Prometheus's text format",
    access: 'local',
    async handle({
      gateway: {
        instruments: { registry },
      },
      response,
    }) {
      const text = await registry.metrics();
      response.writeHead(200, { 'content-type': registry.contentType }).end(text);
    },
  }),
];
