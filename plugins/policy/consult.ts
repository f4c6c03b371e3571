import type { HookContext } from '../../src/hooks/context.js';
import type { PluginContext } from '../../src/hooks/plugin.js';
import type { Occasion, Verdict } from '../../src/policy/index.js';

export type Hooks = PluginContext['hooks'];

/** Gets a verdict and puts it in the context, unless an earlier stage of the same call has. Gives its changes. */
export async function consult(
  context: HookContext,
  judge: (facts: Pick<Occasion, 'extra'>) => Promise<Verdict>,
): Promise<Verdict['changes']> {
  if (context.policy) return [];
  const started = performance.now();
  const { findings, changes, monitoredChanges, input, revision, fleet, breakGlass } = await judge(
    Object.keys(context.facts).length > 0 ? { extra: context.facts } : {},
  );
  context.findings.push(...findings);
  // A replay has to tell the policy's findings from those of other plugins.
  if (findings.length > 0) context.notes.policyRules = [...new Set(findings.map(({ rule }) => rule))];
  if (monitoredChanges.length > 0) context.notes.monitoredChanges = monitoredChanges;
  if (breakGlass) context.notes.breakGlass = breakGlass;
  context.policy = { revision, input, fleet, seconds: (performance.now() - started) / 1000 };
  return changes;
}
