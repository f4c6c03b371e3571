import * as z from 'zod';
import { listedExceptionSchema, listExceptions } from '../../policy/exceptions.js';
import type { Policy } from '../../policy/index.js';
import { modeOf } from '../../policy/settings.js';
import { routesOn } from '../route.js';

const defineRoute = routesOn<{ policy: { current: Pick<Policy, 'revision' | 'catalog' | 'settings'> } }>();

const text = z.string().optional();

const policySchema = z.object({
  revision: z.string(),
  rules: z.array(
    z.object({
      rule: z.string(),
      title: text,
      description: text,
      advice: text,
      mode: z.enum(['enforce', 'monitor', 'off']),
      effect: z.enum(['deny', 'ask']).optional().describe("Set when the settings override the rule's own."),
      guard: z.boolean().optional().describe('It takes no exceptions.'),
    }),
  ),
  exceptions: z.array(listedExceptionSchema),
});
export type PolicyView = z.infer<typeof policySchema>;

export const policyRoute = defineRoute({
  method: 'get',
  path: '/v1/policy',
  summary: 'The rules and exceptions in force',
  access: 'admin',
  reply: policySchema,
  handle({ gateway }): PolicyView {
    const { revision, catalog, settings } = gateway.policy.current;
    const rules = Object.entries(catalog).map(([rule, { title, description, advice, guard }]) => {
      const effect = settings.rules[rule]?.effect;
      return { rule, title, description, advice, guard, mode: modeOf(settings, rule), effect };
    });
    return {
      revision,
      rules: rules.sort((a, b) => a.rule.localeCompare(b.rule)),
      exceptions: listExceptions(settings),
    };
  },
});
