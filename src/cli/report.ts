import { accessSync, constants, createWriteStream } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { HookgateError, messageOf } from '../errors.js';
import type { Manifest, Row } from '../fleet/hub/evidence.js';
import { printable } from '../support/printable.js';
import type { Period, Report } from '../report/report.js';
import { wantsHub, withHubOptions } from './hub/option.js';
import { createProgress, plural } from './policy/report.js';
import { stateOf } from './state-option.js';

interface Flags {
  since: string;
  until?: string;
  output?: string;
  json?: boolean;
}

export function register(program: Command): void {
  withHubOptions(program.command('report'))
    .description('write an evidence pack for a period, and verify the audit; exits 1 if that fails')
    .requiredOption('--since <time>', 'from this age (90d), UTC date or time on')
    .option('--until <time>', 'before this age, UTC date or time (default now)')
    .option(
      '-o, --output <file>',
      'the file to write (default: standard output; at a terminal, a new HTML file here)',
    )
    .option('--json', 'give JSON instead of one HTML page, as does a file that ends in .json')
    .action(report);
}

async function periodOf(command: Command, { since, until }: Flags): Promise<Period> {
  const { queryOf } = await import('./audit/filter-options.js');
  const query = await queryOf(stateOf(command), { since, until } as object);
  // A pack must not claim to cover time that has not passed.
  const now = new Date().toISOString();
  const period = { since: query.since ?? '', until: query.until && query.until < now ? query.until : now };
  if (period.since < period.until) return period;
  const end = period.until === now ? 'now' : '--until';
  throw new HookgateError(
    'invalid_request',
    `--since (${period.since}) must come before ${end} (${period.until}).`,
  );
}

/** A page is of no use on a terminal. The name has the time, so that no earlier pack is replaced. */
function outputOf({ output, json }: Flags): string | undefined {
  if (output || json || !process.stdout.isTTY) return output;
  return `hookgate-report-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}.html`;
}

async function gather(command: Command, period: Period): Promise<Report> {
  const { reportOfGateway, reportOfHub } = await import('../report/gather.js');
  const progress = createProgress();
  const onProgress = (records: number) => progress.show(() => `Read ${plural(records, 'record')}`);
  try {
    if (!wantsHub(command)) return await reportOfGateway(stateOf(command), period, onProgress);
    const [{ askHub }, { PATHS }] = await Promise.all([
      import('./hub/access.js'),
      import('../fleet/protocol.js'),
    ]);
    const manifest = await askHub<Manifest>(command, { path: PATHS.evidence });
    const rows = async (after: number, through: number) => {
      const query = { after: String(after), through: String(through) };
      return (await askHub<{ rows: Row[] }>(command, { path: PATHS.evidenceRows, query })).rows;
    };
    return await reportOfHub({ manifest, rows }, period, onProgress);
  } finally {
    progress.clear();
  }
}

async function report(flags: Flags, command: Command): Promise<void> {
  const output = outputOf(flags);
  const json = flags.json || /\.json$/i.test(output ?? '');
  const cannotWrite = (cause: unknown) =>
    new HookgateError('invalid_request', `Cannot write ${output}: ${messageOf(cause)}`);
  try {
    // Before the work, which can take minutes.
    if (output) accessSync(dirname(output), constants.W_OK);
  } catch (error) {
    throw cannotWrite(error);
  }
  const made = await gather(command, await periodOf(command, flags));
  const parts = json
    ? [`${JSON.stringify(made, undefined, 2)}\n`]
    : (await import('../report/page.js')).pageOf(made);
  if (output)
    await pipeline(parts, createWriteStream(output, { mode: 0o600 })).catch((error: unknown) => {
      throw cannotWrite(error);
    });
  else for (const part of parts) process.stdout.write(part);

  const { intact, problems, records, unproven } = made.verification;
  const whose =
    made.source.kind === 'hub' ? `the fleet's ${plural(made.coverage.total, 'machine')}` : 'this gateway';
  const said = [
    output && `Wrote ${output}: ${plural(made.totals.verdicts, 'verdict')} of ${whose}.`,
    intact ? `The audit verifies: ${plural(records, 'record')}.` : 'The audit DOES NOT VERIFY.',
    intact && unproven > 0 && `NOT covered by a checkpoint, and so unproven: ${plural(unproven, 'record')}.`,
    ...problems.map((problem) => `  ${problem}`),
  ];
  for (const line of said) if (line) console.error(printable(line));
  process.exitCode = intact ? 0 : 1;
}
