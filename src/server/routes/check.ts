import * as z from 'zod';
import { EFFECTS, findingSchema } from '../../hooks/finding.js';
import { callFields } from '../claim.js';
import { defineRoute } from '../route.js';

export const checkRoute = defineRoute({
  method: 'post',
  path: '/v1/check',
  summary: "Explain the policy's verdict for a call. Nothing is recorded or remembered",
  access: 'agent',
  body: z.object(callFields),
  reply: z.object({
    effect: z.enum(EFFECTS),
    findings: z.array(findingSchema),
    input: z.looseObject({}).describe('Exactly what the policy saw.'),
  }),
  async handle({ gateway, body, principal }) {
    const { effect, findings, input } = await gateway.check(body, body, principal.user);
    return { effect, findings, input };
  },
});
