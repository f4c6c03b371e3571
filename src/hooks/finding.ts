import * as z from 'zod';

/** Strongest first. `pass` means that no rule spoke. */
export const EFFECTS = ['deny', 'ask', 'allow', 'pass'] as const;
export type Effect = (typeof EFFECTS)[number];

export const findingSchema = z.object({
  rule: z.string().min(1),
  effect: z.enum(['deny', 'ask', 'allow']),
  reason: z.string(),
  advice: z.string().optional().describe('What to do instead.'),
  source: z
    .enum(['fleet', 'both'])
    .optional()
    .describe("Set when the fleet's policy said it: alone, or as the machine's own did too."),
  approver: z
    .literal('hub')
    .optional()
    .describe(
      "Only the hub's administrators may answer this ask: never the host's prompt or a local approver.",
    ),
  waiver: z
    .looseObject({ kind: z.enum(['monitor', 'exception', 'break-glass']) })
    .optional()
    .describe('Set when the finding is recorded but takes no effect.'),
});

/** What one rule said about one call. */
export type Finding = z.infer<typeof findingSchema>;

export function findingsWith(effect: Effect, findings: readonly Finding[]): Finding[] {
  return findings.filter((finding) => finding.effect === effect && !finding.waiver);
}

export function strongestEffect(findings: readonly Finding[]): Effect {
  if (findings.length === 0) return 'pass';
  return EFFECTS.find((effect) => findingsWith(effect, findings).length > 0) ?? 'pass';
}

/** Whether only the hub's administrators may answer what these findings ask. */
export function isReserved(findings: readonly Finding[]): boolean {
  return findingsWith('ask', findings).some(({ approver }) => approver === 'hub');
}
