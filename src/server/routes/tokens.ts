import * as z from 'zod';
import { readPolicyStatus } from '../../policy/index.js';
import { userTokenSchema } from '../../state/user-tokens.js';
import { defineRoute } from '../route.js';

const name = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.@+$\\-]{0,127}$/u, 'expected an account name, such as `id -un` prints');
const by = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .default('admin')
  .describe('Who does it, where the credential names no one.');
const tokens = z.object({ tokens: z.array(userTokenSchema) });

export const tokenRoutes = [
  defineRoute({
    method: 'get',
    path: '/v1/tokens',
    summary: "List users' agent tokens",
    access: 'admin',
    reply: tokens,
    handle: ({ gateway }) => ({ tokens: gateway.userTokens.list() }),
  }),
  defineRoute({
    method: 'post',
    path: '/v1/tokens',
    summary: 'Issue an agent token that proves a user. It is shown only here',
    access: 'admin',
    body: z.strictObject({ user: name, by }),
    reply: userTokenSchema.extend({ token: z.string() }),
    handle: ({ gateway, body, principal }) => gateway.userTokens.issue(body.user, principal.name ?? body.by),
  }),
  defineRoute({
    method: 'post',
    path: '/v1/tokens/:id/revoke',
    summary: "Revoke a token or, given a user's name for the id, all of theirs",
    access: 'admin',
    body: z.strictObject({ by }),
    reply: tokens,
    handle: async ({ gateway, body, principal, request }) => ({
      tokens: await gateway.userTokens.revoke(String(request.params.id), principal.name ?? body.by),
    }),
  }),
  defineRoute({
    method: 'get',
    path: '/v1/caller',
    summary: 'The user that the token proves, and the state of the policy that judges their calls',
    access: 'agent',
    reply: z.object({ user: z.string().optional(), policy: z.looseObject({}).optional() }),
    handle: ({ gateway, principal }) => ({ user: principal.user, policy: readPolicyStatus(gateway.state) }),
  }),
];
