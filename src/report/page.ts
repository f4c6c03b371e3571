import { block, Html, lines, markup, table, time, type Columns, type Content } from './markup.js';
import type { Count, Coverage, Entry, Report } from './report.js';
import { STYLE } from './style.js';

const code = (text?: string) => text && markup`<code>${text}</code>`;
const counted = (counts: Count[]) =>
  lines(counts.map(({ name, count }) => markup`${name} <span class="muted">(${count})</span>`));
const counts = (title: string): Columns<Count> => ({
  [title]: ({ name }) => name,
  Count: ({ count }) => count,
});

const entries = (what: string, by = 'By'): Columns<Entry> => ({
  Time: (entry) => time(entry.time),
  Machine: (entry) => entry.machine,
  [what]: (entry) => entry.what,
  [by]: (entry) => entry.by,
  User: (entry) => entry.user,
  Call: (entry) => code(entry.subject),
  Detail: (entry) => entry.detail,
  Record: ({ inHubLog, seq }) => markup`<span class="number">${inHubLog && 'hub '}${String(seq)}</span>`,
});

const NOW: Columns<Pick<Coverage, 'now'>> = {
  'State now': ({ now }) =>
    now && lines([now.status, now.marks.length > 0 && markup`<b class="bad">${now.marks.join(', ')}</b>`]),
  'Hosts now': ({ now }) => now && lines(now.hosts.map(({ name, status }) => `${name}: ${status}`)),
  'Release now': ({ now }) =>
    now && `${now.release?.serial ?? (now.auditOnly ? 'audit only' : 'none')} (${now.ring})`,
  'Last contact': ({ now }) => time(now?.lastContact),
};

function verdict({ verification: { intact, records, proven, unproven, absent, problems } }: Report): Html {
  const unsigned = records - proven - unproven;
  const detail = intact
    ? [
        markup`Of ${records} stored records, ${proven} agree with a signed checkpoint.`,
        unsigned > 0 && markup` The hub's own ${unsigned} are linked by their hashes.`,
        unproven > 0 && markup` <b>No checkpoint covers ${unproven} yet, so they are unproven.</b>`,
        absent > 0 && markup` <b>${absent} more were pruned or never shipped, and are in no figure.</b>`,
      ]
    : [markup`Do not rely on this report until these are explained.`, lines(problems)];
  return markup`<div class="verdict ${intact ? 'good' : 'bad'}"><b>${intact ? 'The audit verifies.' : 'The audit DOES NOT VERIFY.'}</b> ${detail}</div>`;
}

function coverageSection({ coverage }: Report): Content {
  return table('Machines', coverage, {
    Machine: ({ machine, users }) => lines([markup`<b>${machine}</b>`, users.join(', ')]),
    Verdicts: (each) => each.verdicts,
    Denied: (each) => each.denied,
    'Hosts (verdicts)': (each) => counted(each.hosts),
    'Policy (verdicts)': (each) => counted(each.policies),
    'First and last record': (each) => lines([time(each.firstRecord), time(each.lastRecord)]),
    ...NOW,
  });
}

function changesSection(report: Report): Content {
  const local = "A machine's own policy is a file there, so a change to it has no recorded author.";
  const isHub = report.source.kind === 'hub';
  return [
    table('Policy changes', report.policyChanges, entries('Event'), isHub ? undefined : local),
    isHub && table("Machines' own policies", report.localPolicyChanges, entries('Event'), local),
    table('Access and administration', report.administration, entries('Event')),
    table('Enrolments', report.enrolments, entries('Event')),
  ];
}

function exceptionsSection({ exceptions }: Report): Content {
  return [
    table('In force at some time in the period', exceptions.inForce, {
      Rule: (each) => each.rule,
      Owner: (each) => each.owner,
      Reason: (each) => each.reason,
      Scope: ({ scope }) =>
        lines(Object.entries(scope).map(([name, value]) => value && markup`${name} ${code(value)}`)),
      Expires: (each) => time(each.expiresAt),
      Policy: (each) => each.policy,
    }),
    table('Calls that used one', exceptions.used, entries('Rule', 'Owner')),
    table('Rules in monitor mode that would have objected', exceptions.monitored, counts('Rule')),
  ];
}

function gapsSection({ gaps, source }: Report): Content {
  return [
    source.kind === 'hub' && [
      table(
        'Machines that need attention',
        gaps.machines,
        { Machine: (each) => each.machine, ...NOW },
        'When this report was made.',
      ),
      table('Alerts that are still open', gaps.openAlerts, {
        Raised: (each) => time(each.raisedAt),
        Machine: (each) => each.machine,
        Kind: (each) => each.kind,
        Detail: (each) => each.message,
      }),
      table('Alerts raised and acknowledged', gaps.alerts, entries('Event')),
    ],
    table('Enforcement gaps', gaps.enforcement, entries('Event')),
    table('Break-glass', gaps.breakGlass, entries('Event')),
    table('Calls for which break-glass set a rule aside', gaps.breakGlassCalls, entries('Rule')),
    table('Other events on machines', gaps.other, entries('Event')),
  ];
}

function verificationSection(report: Report): Content {
  const { logs, policyKey, releases } = report.verification;
  const isHub = report.source.kind === 'hub';
  return [
    verdict(report),
    markup`<p>Every stored record was read, whatever its time, and each log's Merkle root (RFC 9162) was computed again and
compared with a checkpoint that its machine signed. The keys below come from the ${report.source.kind} itself: compare them with
<code>hookgate audit key</code> on the machines, or with an earlier report. ${
      isHub
        ? "The hub's own events are linked by their hashes and are not signed, so someone who can write to its database could rewrite them all."
        : "Someone with this machine's key could have rewritten the log, which only a checkpoint that was kept elsewhere shows."
    }</p>
<p>To check a log yourself, save its checkpoint, export its records with
<code>${isHub ? 'GET /v1/audit/export?log=ID' : 'hookgate audit export'}</code>, and run
<code>hookgate audit verify export.jsonl --checkpoint checkpoint.txt --key KEY</code>.</p>\n`,
    table('Logs', logs, {
      Log: ({ machine, logId }) => lines([markup`<b>${machine}</b>`, code(logId)]),
      Result: ({ problems, key }) =>
        problems.length > 0
          ? markup`<span class="bad">${lines(problems)}</span>`
          : key
            ? 'intact'
            : 'linked, not signed',
      Records: (log) => log.records,
      Proven: (log) => log.proven,
      'Not held': (log) => log.absent || undefined,
      'Key and checkpoint': ({ key, checkpoints }) => [key && block(key), checkpoints.map(block)],
    }),
    policyKey && markup`<h3>The public policy key</h3>${block(policyKey)}`,
    releases &&
      table('Signed notes of the releases in force', releases, {
        Release: ({ serial }) => String(serial),
        'Note (JWS)': ({ note }) => block(note),
      }),
  ];
}

const SECTIONS: Record<string, (report: Report) => Content> = {
  Coverage: (report) => [
    coverageSection(report),
    markup`<p>Hookgate's own probes, which are not counted as verdicts: ${report.totals.probes}.</p>`,
  ],
  Changes: changesSection,
  Exceptions: exceptionsSection,
  Approvals: ({ approvals, totals }) => [
    markup`<p>Asks that went to the host's own prompt, whose answer Hookgate is not told: ${totals.asked}.</p>`,
    approvals.counts.length > 0 &&
      markup`<p>Hookgate's approvals: ${approvals.counts.map(({ name, count }, index) => markup`${index > 0 && ', '}${name} ${count}`)}.</p>`,
    table('Decisions', approvals.decisions, entries('Event')),
  ],
  Denials: ({ denials }) => [
    table('Rules', denials.byRule, counts('Rule')),
    table('Calls', denials.calls, entries('Rule')),
  ],
  Gaps: gapsSection,
  Verification: verificationSection,
};

/** One file that loads nothing and runs nothing. */
export function* pageOf(report: Report): Generator<string> {
  const { period, source, totals, gaps } = report;
  const figures = {
    Machines: report.coverage.total,
    Verdicts: totals.verdicts,
    Denied: totals.denied,
    'Policy changes': report.policyChanges.total,
    'Exceptions used': report.exceptions.used.total,
    'Approval decisions': report.approvals.decisions.total,
    'Enforcement gaps': gaps.enforcement.total,
    ...(source.kind === 'hub' && {
      'Marked machines': gaps.machines.total,
      'Open alerts': gaps.openAlerts.total,
    }),
  };
  yield markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Hookgate evidence, ${period.since.slice(0, 10)} to ${period.until.slice(0, 10)}</title>
<style>${new Html(STYLE)}</style></head><body>
<h1>Hookgate evidence pack</h1>
<p>From <b>${time(period.since)}</b> until <b>${time(period.until)}</b>. All times are UTC, by the clock of whoever wrote the record.</p>
<p class="muted">Made at ${time(report.generatedAt)} by Hookgate ${report.hookgate} from the ${source.kind} ${code(source.id)}.</p>
${verdict(report)}
<div class="figures">${Object.entries(figures).map(([name, value]) => markup`<div><b>${value}</b>${name}</div>`)}</div>
<nav>${Object.keys(SECTIONS).map((title) => markup`<a href="#${title}">${title}</a>`)}</nav>\n`.source;
  for (const [title, section] of Object.entries(SECTIONS))
    yield markup`<section id="${title}"><h2>${title}</h2>\n${section(report)}</section>\n`.source;
  yield '</body></html>\n';
}
