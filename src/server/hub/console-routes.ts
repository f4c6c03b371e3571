import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { HookgateError } from '../../errors.js';
import { hubRow } from '../../fleet/hub/database.js';
import { forget, personOf, startSession, storeLink } from '../../fleet/hub/sessions.js';
import { personWith } from '../../fleet/hub/tokens.js';
import { newToken } from '../../fleet/protocol.js';
import { VERSION } from '../../package.js';
import { bearerOf } from '../access.js';
import { consoleFileRoutes } from '../routes/console.js';
import { auditOverviewRoutes, statusSchema, type Status } from '../routes/overview.js';
import { hubRoute, shared } from './route.js';
import { clearSession, issueSession, sessionSecretOf } from './session.js';

export const consoleRoutes = [
  ...consoleFileRoutes('hub').map((route) => shared(route)),
  ...auditOverviewRoutes.map((route) => shared(route, 'viewer')),
  hubRoute({
    method: 'get',
    path: '/v1/status',
    summary: 'Who is signed in, and how many records the hub has',
    access: 'viewer',
    reply: statusSchema.pick({ version: true, name: true, lastSeq: true, readOnly: true }),
    handle: async ({ gateway, principal }): Promise<Status> => ({
      version: VERSION,
      name: principal.name,
      readOnly: principal.role !== 'admin',
      lastSeq: (await hubRow(gateway.db)).size,
    }),
  }),
  hubRoute({
    method: 'post',
    path: '/v1/console/links',
    summary: "Make a link that signs this token's owner in to the console, once and within 5 minutes",
    access: 'viewer',
    reply: z.object({ path: z.string() }),
    async handle({ gateway: { db }, request }) {
      const person = await personWith(db, bearerOf(request));
      if (!person) throw new HookgateError('forbidden', 'A console session cannot make links.');
      const code = randomBytes(32).toString('base64url');
      await storeLink(db, code, person.id);
      return { path: `/console#code=${code}` };
    },
  }),
  hubRoute({
    method: 'post',
    path: '/v1/console/sign-in',
    summary: "Exchange a person's token or a link's code, sent as the bearer token, for a session",
    access: 'anyone',
    reply: z.object({ token: z.string() }),
    async handle({ gateway: { db }, request, response, isSecure }) {
      const given = bearerOf(request);
      const linked = await personOf(db, 'link', given);
      const person = linked && (await forget(db, given)) ? linked : await personWith(db, given);
      if (!person)
        throw new HookgateError('unauthorized', 'This token or link is unknown, used, expired or revoked.');
      const token = newToken(person.role);
      await startSession(db, issueSession(response, token, isSecure), person);
      return { token };
    },
  }),
  hubRoute({
    method: 'post',
    path: '/v1/console/sign-out',
    summary: 'End the console session that sends this',
    access: 'viewer',
    reply: z.object({}),
    async handle({ gateway: { db }, request, response, isSecure }) {
      await forget(db, sessionSecretOf(request));
      if (isSecure) clearSession(response);
      return {};
    },
  }),
];
