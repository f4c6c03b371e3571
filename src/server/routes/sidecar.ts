import * as z from 'zod';
import { hostReportSchema } from '../../fleet/sidecar/host-reports.js';
import { fleetStatusSchema } from '../../fleet/sidecar/parts.js';
import { defineRoute } from '../route.js';

const reply = z.object({
  fleet: fleetStatusSchema.optional().describe('Absent unless the machine is enrolled.'),
});

export const sidecarRoutes = [
  defineRoute({
    method: 'get',
    path: '/v1/sidecar',
    summary: 'How this machine stands with its fleet',
    access: 'agent',
    reply,
    handle: ({ gateway }) => ({ fleet: gateway.sidecar.status() }),
  }),
  defineRoute({
    method: 'post',
    path: '/v1/sidecar/hosts',
    summary: 'What `doctor` or `connect` found, for the heartbeat',
    access: 'agent',
    body: hostReportSchema,
    reply,
    handle({ gateway: { sidecar }, body, principal: { user } }) {
      // Reports are kept by home, so a user who could name one could replace another's.
      sidecar.reportHosts(user ? { ...body, home: `~${user}` } : body);
      return { fleet: sidecar.status() };
    },
  }),
  defineRoute({
    method: 'post',
    path: '/v1/sidecar/enrol',
    summary: 'Enrol in a fleet, and fetch its policy',
    access: 'admin',
    body: z.strictObject({ hub: z.string(), invite: z.string() }),
    reply,
    handle: async ({ gateway, body }) => ({ fleet: await gateway.sidecar.enrol(body) }),
  }),
  defineRoute({
    method: 'post',
    path: '/v1/sidecar/leave',
    summary: 'Leave the fleet. The reply is how the machine stood last',
    access: 'admin',
    body: z.strictObject({ force: z.boolean().optional().describe('Even if the hub cannot be told.') }),
    reply,
    handle: async ({ gateway, body }) => ({ fleet: await gateway.sidecar.leave(body) }),
  }),
];
