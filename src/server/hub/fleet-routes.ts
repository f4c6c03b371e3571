import type { Request } from 'express';
import * as z from 'zod';
import { acknowledgeAlert } from '../../fleet/hub/alerts.js';
import type { HubDatabase } from '../../fleet/hub/database.js';
import * as invites from '../../fleet/hub/invites.js';
import type { Author } from '../../fleet/hub/ledger.js';
import { moveMachine, revokeMachine } from '../../fleet/hub/machines.js';
import { fleetOverview, fleetSchema, logState, logStateSchema } from '../../fleet/hub/overview.js';
import { listReleases, publish, setPolicyKey } from '../../fleet/hub/releases.js';
import * as tokens from '../../fleet/hub/tokens.js';
import * as protocol from '../../fleet/protocol.js';
import { validate } from '../../support/validate.js';
import { evidenceRoutes } from './audit-routes.js';
import { authorOf, hubRoute } from './route.js';

const { PATHS } = protocol;
const nothing = z.object({});

const idOf = ({ params }: Pick<Request, 'params'>) =>
  validate(z.string().regex(/^[\w-]{1,100}$/, 'not an id'), params.id, ['id']);

function action(
  path: string,
  summary: string,
  act: (db: HubDatabase, id: string, author: Author) => Promise<void>,
) {
  return hubRoute({
    method: 'post',
    path,
    summary,
    access: 'admin',
    reply: nothing,
    handle: ({ gateway, request, principal }) =>
      act(gateway.db, idOf(request), authorOf(principal)).then(() => ({})),
  });
}

/** These need nothing of a hub but its database, so the command line can also run them without one. */
export const fleetRoutes = [
  hubRoute({
    method: 'get',
    path: PATHS.fleet,
    summary: 'Every machine, the release of each ring, and open alerts',
    access: 'viewer',
    query: z.strictObject({ all: z.stringbool().optional().describe('Also those that expired long ago.') }),
    reply: fleetSchema,
    handle: ({ gateway, query }) => fleetOverview(gateway.db, query.all),
  }),
  hubRoute({
    method: 'get',
    path: '/v1/fleet/logs/:id',
    summary: "A log's key and its newest verified checkpoint",
    access: 'viewer',
    reply: logStateSchema,
    handle: ({ gateway, request }) => logState(gateway.db, idOf(request)),
  }),
  ...evidenceRoutes,
  action('/v1/fleet/alerts/:id/acknowledge', 'Close an alert', acknowledgeAlert),
  action('/v1/fleet/machines/:id/revoke', 'Shut a machine out', revokeMachine),
  hubRoute({
    method: 'post',
    path: '/v1/fleet/machines/:id/ring',
    summary: 'Move a machine to a ring',
    access: 'admin',
    body: z.strictObject({ ring: protocol.ringSchema }),
    reply: nothing,
    handle: ({ gateway, request, body, principal }) =>
      moveMachine(gateway.db, idOf(request), body.ring, authorOf(principal)).then(() => ({})),
  }),

  hubRoute({
    method: 'get',
    path: PATHS.releases,
    summary: 'List releases, newest first',
    access: 'viewer',
    reply: protocol.releaseListSchema,
    handle: ({ gateway }) => listReleases(gateway.db),
  }),
  hubRoute({
    method: 'post',
    path: PATHS.releases,
    summary: 'Publish, promote or roll back a policy',
    access: 'admin',
    body: protocol.publishRequestSchema,
    reply: protocol.releaseSchema,
    handle: ({ gateway, body, principal }) => publish(gateway.db, body, authorOf(principal)),
  }),
  hubRoute({
    method: 'post',
    path: PATHS.policyKey,
    summary: 'Give the hub the public policy key, once',
    access: 'admin',
    body: protocol.policyKeySchema,
    reply: nothing,
    handle: ({ gateway, body, principal }) =>
      setPolicyKey(gateway.db, body.policyKey, authorOf(principal)).then(() => ({})),
  }),

  hubRoute({
    method: 'get',
    path: '/v1/fleet/invites',
    summary: 'List the invites that can still be used',
    access: 'admin',
    reply: z.object({ invites: z.array(invites.inviteSchema) }),
    handle: async ({ gateway }) => ({ invites: await invites.listInvites(gateway.db) }),
  }),
  hubRoute({
    method: 'post',
    path: '/v1/fleet/invites',
    summary: 'Make an invite',
    access: 'admin',
    body: invites.inviteRequestSchema,
    reply: invites.newInviteSchema,
    handle: ({ gateway, body, principal }) => invites.createInvite(gateway.db, body, authorOf(principal)),
  }),
  action('/v1/fleet/invites/:id/revoke', 'Withdraw an invite', invites.revokeInvite),

  hubRoute({
    method: 'get',
    path: '/v1/fleet/tokens',
    summary: "List people's tokens",
    access: 'admin',
    reply: z.object({ tokens: z.array(tokens.tokenSchema) }),
    handle: async ({ gateway }) => ({ tokens: await tokens.listTokens(gateway.db) }),
  }),
  hubRoute({
    method: 'post',
    path: '/v1/fleet/tokens',
    summary: 'Make a token for a person. It is shown once',
    access: 'admin',
    body: tokens.personSchema,
    reply: z.object({ id: z.string(), token: z.string() }),
    async handle({ gateway, body, principal }) {
      const token = protocol.newToken(body.role);
      return { id: await tokens.registerToken(gateway.db, token, body, authorOf(principal)), token };
    },
  }),
  action('/v1/fleet/tokens/:id/revoke', "Revoke a person's token", tokens.revokeToken),
];
