import type { Command } from 'commander';
import type { Machine } from '../hosts/connection.js';
import { HOSTS } from '../hosts/index.js';
import { isServiceInstalled, removeService, serviceManager } from '../service/index.js';
import { carryOut, forEachHost, machineOf } from './machine.js';

export function register(program: Command): void {
  program
    .command('uninstall')
    .description('disconnect every host and remove the service; the audit is kept')
    .option('--dry-run', 'show the changes, and make none')
    .action((options: { dryRun?: boolean }, command: Command) => uninstall(machineOf(command), options));
}

async function uninstall(machine: Machine, { dryRun = false }): Promise<void> {
  let stillConnected = false;
  const succeeded = await forEachHost(HOSTS, async (host) => {
    carryOut(await host.disconnect(machine), { dryRun });
    stillConnected ||= !dryRun && host.isConnected(machine);
  });
  if (!succeeded || stillConnected)
    return console.log(
      'The gateway is left as it is, because a host that is still connected would refuse every call without it.',
    );

  if (isServiceInstalled(machine)) {
    const manager = serviceManager();
    if (!dryRun) removeService(machine, manager);
    console.log(`${dryRun ? 'Would remove' : 'Removed'} ${manager.file(machine)}`);
  }
  if (dryRun) return;
  if (machine.state.sharedDirectory) {
    machine.state.logOut();
    console.log('No host is connected, and this account has logged out of the shared gateway.');
  } else console.log(`No host is connected. The audit and its keys are kept in ${machine.state.path}.`);
}
