import * as z from 'zod';

/** Strongest first. `pass` means that no rule spoke. */
export const EFFECTS = ['deny', 'ask', 'allow', 'pass'] as const;
export type Effect = (typeof EFFECTS)[number];

export const findingSchema = z.object({
  rule: z.string().min(1),
  effect: z.enum(['deny', 'ask', 'allow']),
  reason: z.string(),
  advice: z.string().optional().describe('What to do instead.'),
  waiver: z
    .looseObject({ kind: z.enum(['monitor', 'exception']) })
    .optional()
    .describe('Set when the finding is recorded but takes no effect.'),
});

/** What one rule said about one call. */
export type Finding = z.infer<typeof findingSchema>;

export function findingsWith(effect: Effect, findings: readonly Finding[]): Finding[] {
  return findings.filter((finding) => finding.effect === effect && !finding.waiver);
}

export function strongestEffect(findings: readonly Finding[]): Effect {
  return EFFECTS.find((effect) => findingsWith(effect, findings).length > 0) ?? 'pass';
}
