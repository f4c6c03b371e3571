import * as z from 'zod';
import { parseDuration } from '../../audit/filter.js';
import { HookgateError } from '../../errors.js';
import { openingSchema } from '../../policy/break-glass.js';
import { defineRoute } from '../route.js';

const PATH = '/v1/break-glass';
const LONGEST_MS = 3_600_000;

const by = z.string().trim().min(1).max(200).optional().describe('Who acts, for the audit.');
const reply = z.object({ opening: openingSchema.optional().describe('Absent while it is closed.') });

export const breakGlassRoutes = [
  defineRoute({
    method: 'get',
    path: PATH,
    summary: 'Whether break-glass is open',
    access: 'admin',
    reply,
    handle: ({ gateway }) => ({ opening: gateway.breakGlass.opening }),
  }),
  defineRoute({
    method: 'post',
    path: PATH,
    summary: 'Set the policy aside for a short time',
    access: 'admin',
    body: z.strictObject({
      reason: z.string().trim().min(1, 'say why').max(1000),
      for: z
        .string()
        .transform((text) => parseDuration(text) ?? 0)
        .refine((ms) => ms >= 1000 && ms <= LONGEST_MS, 'expected a span from 1s to 1h, such as 10m')
        .prefault('15m'),
      by,
    }),
    reply,
    async handle({ gateway: { breakGlass, redactor }, principal, body }) {
      if (principal.via !== 'admin.token')
        throw new HookgateError('forbidden', 'Only admin.token itself opens break-glass.');
      const stated = redactor.value({ reason: body.reason, by: body.by ?? principal.via });
      return { opening: await breakGlass.open({ ...stated, durationMs: body.for }) };
    },
  }),
  defineRoute({
    method: 'post',
    path: `${PATH}/close`,
    summary: 'Put the policy back in force',
    access: 'admin',
    body: z.strictObject({ by }),
    reply: z.object({ wasOpen: z.boolean() }),
    handle: async ({ gateway, principal, body }) => ({
      wasOpen: await gateway.breakGlass.close('administrator', principal.name ?? body.by ?? principal.via),
    }),
  }),
];
