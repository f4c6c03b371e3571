import { accessSync, constants, createWriteStream } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { HookgateError, messageOf } from '../errors.js';
import { HUB_ADDRESS_FILE } from '../fleet/hub/address.js';
import type { Manifest, Row } from '../fleet/hub/evidence.js';
import { printable } from '../printable.js';
import type { Period, Report } from '../report/report.js';
import { hubOption, wantsHub } from './hub-option.js';
import { createProgress, plural } from './policy-report.js';
import { stateOf } from './state-option.js';

interface Flags {
  since: string;
  until?: string;
  output?: string;
  json?: boolean;
  database?: string;
}

export function register(program: Command): void {
  program
    .command('report')
    .description('write an evidence pack for a period, and verify the audit; exits 1 if that fails')
    .requiredOption('--since <time>', 'from this age (90d), UTC date or time on')
    .option('--until <time>', 'before this age, UTC date or time (default now)')
    .option('-o, --output <file>', 'the file to write: one HTML page, or with --json, JSON')
    .option('--json', 'give JSON, on standard output unless there is a file')
    .addOption(hubOption())
    .option('--database <url>', "read a hub's PostgreSQL directly")
    .action(report);
}

async function periodOf(command: Command, { since, until }: Flags): Promise<Period> {
  const { queryOf } = await import('./audit/filter-options.js');
  const query = await queryOf(stateOf(command), { since, until } as object);
  const period = { since: query.since ?? '', until: query.until ?? new Date().toISOString() };
  if (period.since < period.until) return period;
  throw new HookgateError('invalid_request', `--since (${period.since}) must come before ${period.until}.`);
}

async function gather(command: Command, flags: Flags, period: Period): Promise<Report> {
  const state = stateOf(command);
  const { reportOfGateway, reportOfHub } = await import('../report/gather.js');
  const progress = createProgress();
  const onProgress = (records: number) => progress.show(() => `Read ${plural(records, 'record')}`);
  try {
    if (!wantsHub(command) && !flags.database && !state.read(HUB_ADDRESS_FILE))
      return await reportOfGateway(state, period, onProgress);
    const [{ askHub }, { PATHS }] = await Promise.all([
      import('./hub-access.js'),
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
  const { output, json } = flags;
  if (!output && !json) throw new HookgateError('invalid_request', 'Name the file with -o, or give --json.');
  const cannotWrite = (cause: unknown) =>
    new HookgateError('invalid_request', `Cannot write ${output}: ${messageOf(cause)}`);
  try {
    // Before the work, which can take minutes.
    if (output) accessSync(dirname(output), constants.W_OK);
  } catch (error) {
    throw cannotWrite(error);
  }
  const made = await gather(command, flags, await periodOf(command, flags));
  const parts = json
    ? [`${JSON.stringify(made, undefined, 2)}\n`]
    : (await import('../report/page.js')).pageOf(made);
  if (output)
    await pipeline(parts, createWriteStream(output, { mode: 0o600 })).catch((error: unknown) => {
      throw cannotWrite(error);
    });
  else for (const part of parts) process.stdout.write(part);

  const { intact, problems, records, unproven } = made.verification;
  const said = [
    output &&
      `Wrote ${output}: ${plural(made.coverage.total, 'machine')}, ${plural(made.totals.verdicts, 'verdict')}.`,
    intact ? `The audit verifies: ${plural(records, 'record')}.` : 'The audit DOES NOT VERIFY.',
    intact && unproven > 0 && `NOT covered by a checkpoint, and so unproven: ${plural(unproven, 'record')}.`,
    ...problems.map((problem) => `  ${problem}`),
  ];
  for (const line of said) if (line) console.error(printable(line));
  process.exitCode = intact ? 0 : 1;
}
