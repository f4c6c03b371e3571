import type { Command } from 'commander';
import type { AuditFilter } from '../../audit/filter.js';
import type { RecordedDecision, ReplayReport } from '../../policy/replay.js';
import { askHub } from '../hub/access.js';
import { hubOption, wantsHub } from '../hub/option.js';
import { loadChosenPolicy, withOpaOption } from './options.js';
import { createProgress, plural, printGroups } from './report.js';
import { stateOf } from '../state-option.js';

interface Options {
  since?: string;
  until?: string;
  user?: string;
  host?: string;
  json?: boolean;
}

interface Page {
  records: RecordedDecision[];
  nextCursor?: string;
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

/** The next page is on its way while one is judged. */
async function* recordsOfHub(command: Command, filter: AuditFilter): AsyncGenerator<RecordedDecision> {
  const given = Object.entries(filter).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const query = { ...Object.fromEntries(given), order: 'oldest', limit: '1000' };
  const fetchPage = (cursor?: string) => {
    const page = askHub<Page>(command, { path: '/v1/audit', query: cursor ? { ...query, cursor } : query });
    // Its failure is met where it is awaited.
    page.catch(() => {});
    return page;
  };
  for (let next: Promise<Page> | undefined = fetchPage(); next;) {
    const { records, nextCursor }: Page = await next;
    next = nextCursor ? fetchPage(nextCursor) : undefined;
    yield* records;
  }
}

async function* recordsOfMachine(command: Command, filter: AuditFilter): AsyncGenerator<RecordedDecision> {
  const { openAuditReader } = await import('../../audit/reader.js');
  const audit = await openAuditReader(stateOf(command));
  try {
    yield* audit.stream({ ...filter, through: (await audit.head()).last });
  } finally {
    await audit.close();
  }
}

async function replayAudit(
  source: string,
  { since, until, user, host, json }: Options,
  command: Command,
): Promise<void> {
  const [{ queryOf }, { replay }] = await Promise.all([
    import('../audit/filter-options.js'),
    import('../../policy/replay.js'),
  ]);
  const filter = await queryOf(stateOf(command), { since, until, user, host, kind: 'decision' } as object);
  const isHub = wantsHub(command);
  const policy = await loadChosenPolicy(source, command);
  const progress = createProgress();
  const report = await replay((isHub ? recordsOfHub : recordsOfMachine)(command, filter), policy, {
    replaces: isHub ? 'fleet' : 'local',
    onProgress: ({ judged, changed }) => progress.show(() => `${judged} judged, ${changed} changed`),
  });
  progress.clear();
  if (report.changed > 0) process.exitCode = 1;
  if (json) console.log(JSON.stringify(report));
  else print(report);
}

export function registerReplay(policy: Command): void {
  withOpaOption(policy.command('replay <dir>'))
    .description('show which recorded verdicts a policy would change; exits 1 when any would')
    .option('--since <time>', 'from this age (2h, 7d), UTC date or time on')
    .option('--until <time>', 'before this age, UTC date or time')
    .option('--user <name>', "only this user's calls")
    .option('--host <name>', "only this agent host's calls")
    .addOption(hubOption())
    .option('--json', 'print JSON')
    .action(replayAudit);
}
