import { strongestEffect, type Finding } from '../hooks/finding.js';
import type { Change, Verdict } from './policy.js';
import type { Settings } from './settings.js';

/** The verdict of a fleet's policy, with its findings marked as such and the asks that it reserves for the hub. */
export function asFleetVerdict(verdict: Verdict, { fleet }: Settings): Verdict {
  if (verdict.findings.length === 0) return verdict;
  const reserved = fleet?.reservedApprovals ?? [];
  const findings = verdict.findings.map((finding): Finding => {
    const isReserved =
      finding.effect === 'ask' && (reserved.includes(finding.rule) || reserved.includes('*'));
    return { ...finding, source: 'fleet', ...(isReserved && { approver: 'hub' }) };
  });
  return { ...verdict, findings };
}

const keyOf = ({ rule, effect, reason }: Finding) => `${rule} ${effect} ${reason}`;

/** What both say is shown once, and a waived finding gives way to its twin that is in force. */
function mergeFindings(local: Finding[], fleet: Finding[]): Finding[] {
  const merged = new Map(fleet.map((finding) => [keyOf(finding), finding]));
  for (const finding of local) {
    const key = keyOf(finding);
    const twin = merged.get(key);
    if (finding.waiver && twin) continue;
    merged.set(key, twin?.source && !twin.waiver ? { ...twin, source: 'both' } : finding);
  }
  return [...merged.values()];
}

/** Of two headers the later wins, and of two caps the lower. A removed variable would win too, were it left in. */
function mergeChanges(local: Change[], fleet: Change[]): Change[] {
  const taken = new Set(fleet.flatMap(({ env = {} }) => Object.keys(env)));
  const yielding = local.map(({ env, ...change }) =>
    env
      ? { ...change, env: Object.fromEntries(Object.entries(env).filter(([name]) => !taken.has(name))) }
      : change,
  );
  return [...yielding, ...fleet];
}

/** Two verdicts that were reached apart. The stronger effect wins, so neither policy can soften the other. */
export function combine(local: Verdict, fleet: Verdict): Verdict {
  const findings = fleet.findings.length > 0 ? mergeFindings(local.findings, fleet.findings) : local.findings;
  return {
    ...local,
    effect: strongestEffect(findings),
    findings,
    changes: fleet.changes.length > 0 ? mergeChanges(local.changes, fleet.changes) : local.changes,
    monitoredChanges: [...new Set([...local.monitoredChanges, ...fleet.monitoredChanges])],
    fleet: { revision: fleet.revision, input: fleet.input === local.input ? undefined : fleet.input },
  };
}
