import type { Command } from 'commander';
import { ownUser } from '../support/own-user.js';
import type { Opening } from '../policy/break-glass.js';
import { printable } from '../support/printable.js';
import { RunningGateway } from '../state/running-gateway.js';
import { stateOf } from './state-option.js';

const PATH = '/v1/break-glass';

async function ask<Reply>(command: Command, path: string, body?: object): Promise<Reply> {
  return new RunningGateway(stateOf(command)).request('admin', path, body && { ...body, by: ownUser() });
}

const describe = ({ expires, by, reason }: Opening) =>
  printable(`Break-glass is open until ${expires}, by ${by}: ${reason}`);

async function open(options: { reason: string; for?: string }, command: Command): Promise<void> {
  const { opening } = await ask<{ opening: Opening }>(command, PATH, options);
  console.log(`${describe(opening)}
Calls that the policy would stop now go through, and are recorded. The rules that protect Hookgate stay in force.`);
  const { FleetPolicy } = await import('../fleet/policy/index.js');
  const { current } = await FleetPolicy.open(stateOf(command));
  if (current && current.settings.fleet?.breakGlass !== 'all') console.log("So does the fleet's policy.");
  console.log('To end it sooner: hookgate break-glass close');
}

export function register(program: Command): void {
  const glass = program
    .command('break-glass')
    .description('set a bad policy aside for a short, recorded time');
  glass
    .command('open', { isDefault: true })
    .description('let through what the policy would stop')
    .requiredOption('--reason <text>', 'why, for the audit')
    .option('--for <span>', 'how long: 15m unless given, and at most 1h')
    .action(open);
  glass
    .command('close')
    .description('put the policy back in force')
    .action(async (_options: unknown, command: Command) => {
      const { wasOpen } = await ask<{ wasOpen: boolean }>(command, `${PATH}/close`, {});
      console.log(wasOpen ? 'Closed. The policy is in force again.' : 'Break-glass was not open.');
    });
  glass
    .command('status')
    .description('say whether it is open; exits 1 while it is')
    .action(async (_options: unknown, command: Command) => {
      const { opening } = await ask<{ opening?: Opening }>(command, PATH);
      console.log(opening ? describe(opening) : 'Break-glass is closed.');
      if (opening) process.exitCode = 1;
    });
}
