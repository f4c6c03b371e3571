import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { HookgateError } from '../errors.js';
import type { Machine } from '../hosts/connection.js';
import { publishedAddress, RunningGateway } from '../state/running-gateway.js';
import {
  installService,
  isServiceInstalled,
  removeService,
  serviceFile,
  serviceManager,
} from '../service/index.js';
import { carryOut, machineOf } from './machine.js';

const START_DEADLINE_MS = 15_000;

export function register(program: Command): void {
  const service = program.command('service').description('keep the gateway running, with systemd or launchd');
  service
    .command('install')
    .description('start the gateway at each login, with the options of the last `hookgate serve`')
    .option('--dry-run', 'show the service file, and change nothing')
    .action((options: { dryRun?: boolean }, command: Command) => install(machineOf(command), options));
  service
    .command('uninstall')
    .description('stop and remove the service; hosts stay connected')
    .action((_options: unknown, command: Command) => {
      const machine = machineOf(command);
      if (!isServiceInstalled(machine)) return console.log('The service was not installed.');
      removeService(machine, serviceManager());
      console.log(
        'The service is removed. Connected hosts refuse every call until you run `hookgate serve`, or `hookgate uninstall`.',
      );
    });
}

async function install(machine: Machine, options: { dryRun?: boolean }): Promise<void> {
  machine.state.requireOwnGateway();
  const manager = serviceManager();
  if (options.dryRun) return void carryOut({ edits: [serviceFile(machine, manager)], notes: [] }, options);

  const earlier = publishedAddress(machine.state);
  installService(machine, manager);
  console.log(`Wrote ${manager.file(machine)}`);
  const url = await gatewayUrl(machine);
  if (!url)
    throw new HookgateError(
      'unavailable',
      `The service is installed, but no gateway answers. See why with: ${manager.logs(machine)}`,
    );

  const { pid } = publishedAddress(machine.state) ?? {};
  console.log(
    pid === earlier?.pid
      ? `The service is installed. It takes over when you stop the gateway that is running now (process ${pid}).`
      : `The service is running the gateway at ${url}.`,
  );
  console.log(`Its log: ${manager.logs(machine)}`);
}

async function gatewayUrl({ state }: Machine): Promise<string | undefined> {
  for (const deadline = Date.now() + START_DEADLINE_MS; Date.now() < deadline;) {
    try {
      const gateway = new RunningGateway(state);
      await gateway.probe();
      return gateway.url;
    } catch {
      await setTimeout(200);
    }
  }
  return undefined;
}
