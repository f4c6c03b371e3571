import { homedir } from 'node:os';
import type { Command } from 'commander';
import { FleetPolicy } from '../fleet/policy/index.js';
import type { ScanReport } from '../hosts/scan.js';
import { ownUser } from '../support/own-user.js';
import { printable } from '../support/printable.js';
import { validate } from '../support/validate.js';
import { toolResolverOf, withOpaOption } from './policy/options.js';
import { createProgress, plural, printGroups } from './policy/report.js';
import { stateOf } from './state-option.js';

interface Options {
  policy?: string;
  opa?: string;
  since?: string;
  json?: boolean;
}

function print({ hosts, stopped, rules, unreadableLines, unreadableFiles, failed }: ScanReport): void {
  const read = hosts.filter(({ transcripts }) => transcripts > 0);
  if (read.length === 0)
    return console.log('Found no transcripts of Claude Code, Codex or Gemini CLI on this machine.');
  printGroups(rules, ({ effect }) => effect);
  for (const { host, transcripts, calls } of read)
    console.log(`${host}: ${plural(calls, 'call')} in ${plural(transcripts, 'transcript')}`);
  console.log(`${plural(stopped, 'call')} would have been refused or asked about.`);
  if (failed > 0)
    console.log(`The policy failed on ${plural(failed, 'call')}, which a gateway would have refused.`);
  if (unreadableLines > 0) console.log(`${plural(unreadableLines, 'line')} could not be read.`);
  for (const { file, problem } of unreadableFiles)
    console.log(printable(`${file} could not be read: ${problem}`));
}

async function scan(options: Options, command: Command): Promise<void> {
  const [{ scanTranscripts }, { judgeOfState }, { auditFilterSchema }] = await Promise.all([
    import('../hosts/scan.js'),
    import('../policy/status.js'),
    import('../audit/filter.js'),
  ]);
  const progress = createProgress();
  const report = await scanTranscripts({
    judge: await judgeOfState(stateOf(command), options, await FleetPolicy.open(stateOf(command))),
    resolveTool: await toolResolverOf(command),
    since: validate(auditFilterSchema, { since: options.since }).since,
    user: ownUser(),
    home: homedir(),
    env: process.env,
    onProgress: (calls) => progress.show(() => `Judged ${plural(calls, 'call')}`),
  });
  progress.clear();
  if (options.json) console.log(JSON.stringify(report));
  else print(report);
}

export function register(program: Command): void {
  withOpaOption(program.command('scan'))
    .description("show what would have been stopped in this machine's agent transcripts; changes nothing")
    .option('--policy <dir>', "a policy directory or bundle, instead of the gateway's")
    .option('--since <time>', 'from this age (2h, 7d), UTC date or time on')
    .option('--json', 'print JSON')
    .action(scan);
}
