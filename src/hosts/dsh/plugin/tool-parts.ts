import type { defineTool } from '@deepseek-ai/dsh-tools';
import { reasonOf } from '../../../client/transport.js';

export type DefineTool = typeof defineTool;

export const EFFECT = { type: 'string', enum: ['deny', 'ask', 'allow', 'pass'] } as const;

export const FINDINGS = {
  type: 'array',
  required: true,
  description: 'What each rule said.',
  items: {
    type: 'object',
    additionalProperties: false,
    properties: {
      rule: { type: 'string', required: true },
      effect: { type: 'string', enum: ['deny', 'ask', 'allow'], required: true },
      reason: { type: 'string', required: true },
      advice: { type: 'string', description: 'What to do instead.' },
    },
  },
} as const;

export function findingLine({
  rule,
  reason,
  advice,
}: {
  rule: string;
  reason: string;
  advice?: string;
}): string {
  return `- [${rule}] ${reason}${advice ? ` Instead: ${advice}` : ''}`;
}

export const counted = (count: number) => `${count} record${count === 1 ? '' : 's'}`;

/** The client's messages continue a sentence about Hookgate. */
export function unavailable(cause: unknown): never {
  throw new Error(`Hookgate cannot answer: ${reasonOf(cause)}`, { cause });
}

/** A finished call's card, under the title that `presentationMeta` stored. */
export function titledCard(_args: unknown, { meta }: { meta?: unknown }) {
  const title = (meta as { title?: unknown } | null | undefined)?.title;
  return typeof title === 'string' ? { card: 'generic' as const, title } : undefined;
}
