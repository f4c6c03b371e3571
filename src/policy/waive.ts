import { messageOf } from '../errors.js';
import { strongestEffect, type Finding } from '../hooks/finding.js';
import type { Opening } from './break-glass.js';
import type { PolicyInput } from './input.js';
import { loadPolicy } from './load.js';
import type { Policy, Verdict } from './policy.js';

let defaultPack: Promise<Policy> | undefined;

/**
 * A verdict under break-glass: objections are kept and waived. The default pack's guard rules stay in force, also
 * when the policy fails, or an agent could take the administrator's token and keep the glass open.
 */
export async function waive(
  pending: Promise<Verdict>,
  { input, revision }: { input: PolicyInput; revision: string },
  opening: Opening,
): Promise<Verdict> {
  const decided = await pending.catch((error: unknown) => messageOf(error));
  const pack = await (defaultPack ??= loadPolicy());
  const plain = await pack.decide(input);
  const isGuard = ({ rule }: Finding) => pack.catalog[rule]?.guard;
  const said: Finding[] =
    typeof decided === 'string'
      ? [{ rule: 'policy_failure', effect: 'deny', reason: decided }, ...plain.findings.filter(isGuard)]
      : decided.findings;
  const waiver = { kind: 'break-glass' as const, ...opening };
  // An allow is waived too: with the objections gone, it would answer a prompt that it never could before.
  const findings = said.map((finding) =>
    finding.waiver || isGuard(finding) ? finding : { ...finding, waiver },
  );
  return {
    // Changes can lock out as well, by removing PATH, so only the default pack's are made.
    ...plain,
    effect: strongestEffect(findings),
    findings,
    input: typeof decided === 'string' ? input : decided.input,
    revision,
    breakGlass: opening.id,
  };
}
