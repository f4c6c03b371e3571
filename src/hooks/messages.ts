import type { Finding } from './finding.js';
import type { PluginFailure } from './plugin.js';

const SHOWN_FINDINGS = 8;

function listFindings(findings: Finding[]): string {
  const lines = findings.slice(0, SHOWN_FINDINGS).map(({ rule, reason, advice }, index) => {
    const lastOfItsRule = index === SHOWN_FINDINGS - 1 || findings[index + 1]?.rule !== rule;
    return `- [${rule}] ${reason}${advice && lastOfItsRule ? `\n  Instead: ${advice}` : ''}`;
  });
  if (findings.length > SHOWN_FINDINGS) lines.push(`- and ${findings.length - SHOWN_FINDINGS} more`);
  return lines.join('\n');
}

export function denyMessage(findings: Finding[]): string {
  return `Hookgate refused this call.\n${listFindings(findings)}\nDo not work around the rule. If the task needs this call, tell the user.`;
}

export function askMessage(findings: Finding[]): string {
  return `Hookgate wants a person to confirm this call.\n${listFindings(findings)}`;
}

export function unapprovedMessage(findings: Finding[], nextStep?: string): string {
  const next = nextStep ?? 'This host cannot ask anyone here. Tell the user, who can do it themselves.';
  return `Hookgate refused this call, because it needs a person's approval.\n${listFindings(findings)}\n${next}`;
}

export function failureMessage({ pluginId, hook, message }: PluginFailure): string {
  return `Hookgate could not finish ${hook}, because its "${pluginId}" plugin failed: ${message}\nTell the user to look at the gateway's log.`;
}

export const withheldNotice = (reason = '') => `The tool ran, but its result is withheld. ${reason}`;

export const uncheckedNotice = (problem: string) =>
  withheldNotice(`Hookgate cannot check it (${problem}). Ask for less at a time.`);
