import type { Client } from '../../../client/index.js';
import { sessionOf, textBlocks } from './session.js';
import { EFFECT, findingLine, FINDINGS, titledCard, unavailable, type DefineTool } from './tool-parts.js';

const MEANING = {
  deny: 'The policy would refuse this call.',
  ask: 'The policy would stop this call until a person approves it.',
  allow: 'The policy would let this call run.',
  pass: 'The policy would not stop this call.',
};

export const policyCheck = (defineTool: DefineTool, client: Client) =>
  defineTool({
    name: 'policy_check',
    description:
      "Ask whether the organisation's security policy would stop a tool call, and why, without running it. " +
      'Use it to plan a risky step; every call is checked anyway. It grants nothing, and a call can still be ' +
      'stopped for what happened earlier in the session.',
    parameters: {
      tool: { type: 'string', required: true, description: "The tool's name, such as bash or write." },
      args: {
        type: 'object',
        additionalProperties: true,
        required: true,
        description: 'The arguments that the call would have.',
      },
    },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: {
          effect: { ...EFFECT, required: true },
          stopped: { type: 'boolean', required: true, description: 'True for deny and ask.' },
          findings: FINDINGS,
        },
      },
      render: (_args, { effect, findings }) =>
        textBlocks([MEANING[effect], ...findings.map(findingLine)].join('\n')),
      presentationMeta: ({ tool }, { effect }) => ({ title: `Policy for ${tool}: ${effect}` }),
    },
    isConcurrencySafe: () => true,
    presentCall: ({ tool, args }) => ({
      card: 'generic',
      kind: 'other',
      title: `Check policy for ${tool}`,
      rawInput: args,
    }),
    presentResult: titledCard,
    async execute({ tool, args }, { agent, signal }) {
      if (tool.trim() === '') throw new Error('tool must name a tool.');
      const { effect, findings } = await client
        .check({ ...sessionOf(agent), tool, args }, { signal })
        .catch(unavailable);
      return {
        effect,
        stopped: effect === 'deny' || effect === 'ask',
        // What is only monitored, or excepted, would not be said to the agent on a real call either.
        findings: findings
          .filter(({ waiver }) => !waiver)
          .map(({ rule, effect, reason, advice }) => ({ rule, effect, reason, ...(advice && { advice }) })),
      };
    },
  });
