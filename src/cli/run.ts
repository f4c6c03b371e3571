import { Command, CommanderError } from 'commander';
import { explainIfDamage } from '../audit/trouble.js';
import { HookgateError } from '../errors.js';
import { VERSION } from '../package.js';
import { printable } from '../support/printable.js';

export type Commands = Record<string, () => Promise<{ register(program: Command): void }>>;

/** Runs the command line of this process. */
export async function run(commands: Commands): Promise<void> {
  const program = new Command('hookgate')
    .description('A policy and audit gateway for AI agents')
    .version(VERSION)
    .option('--state-dir <dir>', 'where tokens, keys and the audit are kept (or HOOKGATE_STATE_DIR)')
    .configureHelp({ showGlobalOptions: true })
    // The policy lets an agent ask for help, so a line that does must never act, as `--reason --help` would.
    .hook('preAction', (_program, command) => {
      if (process.argv.some((word) => /^(-h|--help(=.*)?)$/s.test(word))) command.help();
    })
    .exitOverride();

  // `hookgate audit export | head` closes the pipe early, which is no fault.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });

  try {
    // Only the command that was asked for is loaded, which keeps the start quick. Help needs them all.
    const [name = ''] = program.parseOptions(process.argv.slice(2)).operands;
    const wanted = Object.entries(commands).filter(([key]) => key === name || !Object.hasOwn(commands, name));
    for (const module of new Set(await Promise.all(wanted.map(([, load]) => load()))))
      module.register(program);
    await program.parseAsync();
  } catch (thrown) {
    const error = explainIfDamage(thrown);
    if (error instanceof HookgateError)
      console.error(`hookgate: ${error.message.split('\n').map(printable).join('\n')}`);
    else if (!(error instanceof CommanderError)) console.error(error);
    process.exit(error instanceof CommanderError && error.exitCode === 0 ? 0 : 2);
  }
}
