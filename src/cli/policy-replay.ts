import type { Command } from 'commander';
import type { ReplayReport } from '../policy/replay.js';
import { validate } from '../validate.js';
import { loadChosenPolicy, withOpaOption } from './policy-options.js';
import { createProgress, plural, printGroups } from './policy-report.js';
import { stateOf } from './state-option.js';

interface Options {
  since?: string;
  until?: string;
  user?: string;
  host?: string;
  json?: boolean;
}

function print({ judged, changed, monitored, shortened, withoutInput, rules }: ReplayReport): void {
  printGroups(rules, ({ from, to }) => `${from} -> ${to}`);
  if (judged === 0)
    console.log(
      'The audit has no calls to judge. `hookgate scan` reads the transcripts of agent hosts instead.',
    );
  else
    console.log(
      `${changed > 0 ? changed.toLocaleString('en-US') : 'None'} of ${plural(judged, 'call')} would be judged differently.`,
    );
  if (monitored > 0) console.log(`${plural(monitored, 'call')} would pass only because of monitor mode.`);
  if (shortened > 0)
    console.log(`Not judged: ${plural(shortened, 'record')} too bulky to have been kept whole.`);
  if (withoutInput > 0)
    console.log(`Not judged: ${plural(withoutInput, 'decision')} that never reached the policy.`);
}

async function replayAudit(
  source: string,
  { since, until, user, host, json }: Options,
  command: Command,
): Promise<void> {
  const [{ auditFilterSchema }, { openAuditReader }, { replay }] = await Promise.all([
    import('../audit/filter.js'),
    import('../audit/reader.js'),
    import('../policy/replay.js'),
  ]);
  const filter = validate(auditFilterSchema, { since, until, user, host, kind: 'decision' });
  const policy = await loadChosenPolicy(source, command);
  const audit = await openAuditReader(stateOf(command));
  const progress = createProgress();
  try {
    const { last } = await audit.head();
    const report = await replay(
      audit.stream({ ...filter, through: last }),
      policy,
      ({ judged, changed }, seq) =>
        progress.show(() => `Record ${seq} of ${last}: ${judged} judged, ${changed} changed`),
    );
    progress.clear();
    if (report.changed > 0) process.exitCode = 1;
    if (json) console.log(JSON.stringify(report));
    else print(report);
  } finally {
    await audit.close();
  }
}

export function registerReplay(policy: Command): void {
  withOpaOption(policy.command('replay <dir>'))
    .description('show which recorded verdicts a policy would change; exits 1 when any would')
    .option('--since <time>', 'from this age (2h, 7d), UTC date or time on')
    .option('--until <time>', 'before this age, UTC date or time')
    .option('--user <name>', "only this user's calls")
    .option('--host <name>', "only this agent host's calls")
    .option('--json', 'print JSON')
    .action(replayAudit);
}
