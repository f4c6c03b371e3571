import { clip } from '../../src/audit/shorten.js';
import { isReserved } from '../../src/hooks/finding.js';
import { printable } from '../../src/support/printable.js';
import type { ApprovalRequest } from './schema.js';

const TIMEOUT_MS = 10_000;
const QUOTED_CHARACTERS = 500;
const QUOTED_FINDINGS = 5;

/** Slack reads these three as markup even in plain text: `<!channel>` would ring everyone. */
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

function quote(text: string): string {
  return printable(clip(text, QUOTED_CHARACTERS)).replace(/[&<>]/g, (character) => ENTITIES[character] ?? '');
}

/** Posts a new approval in the form of a Slack incoming webhook. */
export async function announce(url: string, approval: ApprovalRequest): Promise<void> {
  const { id, user, host, cwd, tool, subject, findings, warnings } = approval;
  const lines = [
    `Hookgate: a call by ${quote(user)} on ${quote(host)} needs approval`,
    `${quote(tool)}: ${quote(subject)}`,
    `In ${quote(cwd)}`,
    ...findings.slice(0, QUOTED_FINDINGS).map(({ rule, reason }) => `[${quote(rule)}] ${quote(reason)}`),
    ...warnings.map((warning) => `WARNING: ${warning}`),
    `See it whole and decide with: hookgate approvals show ${id}${isReserved(findings) ? ' --hub' : ''}`,
  ];
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    // Unfurling would make Slack fetch a URL that the agent chose.
    body: JSON.stringify({ text: lines.join('\n'), mrkdwn: false, unfurl_links: false, unfurl_media: false }),
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}
