import { Option, type Command } from 'commander';
import { EXPORT_FORMATS } from '../../audit/format-names.js';
import { stateOf } from '../state-option.js';
import type { VerifyFlags } from './evidence.js';
import type { ExportFlags } from './export.js';
import { withFilterOptions } from './filter-options.js';
import type { ListFlags } from './list.js';

export function register(program: Command): void {
  const audit = program.command('audit').description('search, export and verify what agents did');

  withFilterOptions(audit.command('list'))
    .description('list the latest calls, one line each')
    .option('-n, --limit <n>', 'how many, up to 1000', '50')
    .option('--cursor <cursor>', 'go on from an earlier page')
    .option('--json', 'print the records themselves, one a line')
    .option('-f, --follow', 'keep printing what arrives')
    .action(async (flags: ListFlags, command: Command) =>
      (await import('./list.js')).list(stateOf(command), flags),
    );

  audit
    .command('show')
    .description("tell one call's whole story, or the timeline of a session")
    .argument(
      '<id>',
      'a number from `audit list`, a callKey, a callId, the id of a record or an approval, or a session',
    )
    .option('--json', 'print the records themselves, one a line')
    .action(async (id: string, flags: { json?: boolean }, command: Command) =>
      (await import('./show.js')).show(stateOf(command), id, flags),
    );

  withFilterOptions(audit.command('export'))
    .description('print every matching record, oldest first')
    .addOption(new Option('--format <format>', 'what to write').choices(EXPORT_FORMATS).default('jsonl'))
    .option('--save-checkpoint <file>', 'also write the checkpoint that covers exactly this export')
    .action(async (flags: ExportFlags, command: Command) =>
      (await import('./export.js')).exportAudit(stateOf(command), flags),
    );

  audit
    .command('checkpoint')
    .description('print a signed note of the log as it is now, to keep elsewhere')
    .action(async (_flags: object, command: Command) =>
      (await import('./evidence.js')).printCheckpoint(stateOf(command)),
    );

  audit
    .command('key')
    .description('print the public key that signs checkpoints')
    .action(async (_flags: object, command: Command) =>
      (await import('./evidence.js')).printKey(stateOf(command)),
    );

  audit
    .command('recover')
    .description('set a damaged audit aside as evidence, and begin a new log that records this')
    .action(async (_flags: object, command: Command) =>
      (await import('./recover.js')).recover(stateOf(command)),
    );

  audit
    .command('verify')
    .description('check that no record was edited, removed, inserted or moved; exits 1 on damage')
    .argument('[file]', 'a full JSON Lines export, in place of the state directory')
    .option(
      '--checkpoint <file>',
      'a checkpoint that was kept elsewhere; may be repeated',
      (file, earlier?: string[]) => [...(earlier ?? []), file],
    )
    .option('--key <key>', 'the output of `audit key`, or a file that holds it')
    .option('--json', 'print the result as JSON')
    .action(async (file: string | undefined, flags: VerifyFlags, command: Command) =>
      (await import('./evidence.js')).verify(stateOf(command), file, flags),
    );
}
