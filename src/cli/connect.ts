import { Argument, Option, type Command } from 'commander';
import { HookgateError } from '../errors.js';
import { openConnection, type Connection, type Machine } from '../hosts/connection.js';
import type { Host } from '../hosts/host.js';
import { HOSTS } from '../hosts/index.js';
import { hasError } from '../hosts/problem.js';
import { printable } from '../support/printable.js';
import { isServiceInstalled } from '../service/index.js';
import { reportHosts } from './fleet-status.js';
import { carryOut, forEachHost, machineOf } from './machine.js';

interface Options {
  dryRun?: boolean;
  managed?: boolean;
}

const NAMES = HOSTS.map(({ name }) => name);
const named = (name: string) => HOSTS.filter((host) => host.name === name);

export function register(program: Command): void {
  const dryRun = () => new Option('--dry-run', 'show the changes, and make none');

  program
    .command('connect')
    .description('wire an agent host to the running gateway')
    .addArgument(new Argument('[host]', 'the agent host; without one, each that is installed').choices(NAMES))
    .addOption(dryRun())
    .option('--managed', 'print the settings that an administrator deploys, and change nothing')
    .action((name: string | undefined, options: Options, command: Command) =>
      connect(name, options, machineOf(command)),
    );

  program
    .command('disconnect')
    .description("take Hookgate out of an agent host's settings")
    .addArgument(new Argument('<host>', 'the agent host').choices(NAMES))
    .addOption(dryRun())
    .action(async (name: string, options: Options, command: Command) => {
      await forEachHost(named(name), async (host) => {
        const machine = machineOf(command);
        const changed = carryOut(await host.disconnect(machine), options);
        if (!options.dryRun && !host.isConnected(machine))
          await reportHosts(machine, 'connect', [{ name: host.name, status: 'not-connected', problems: [] }]);
        if (!changed && !host.isConnected(machine)) console.log(`${host.title} was not connected.`);
        else if (!host.isConnected(machine) && !options.dryRun) console.log(`${host.title} is disconnected.`);
      });
    });
}

async function connect(name: string | undefined, options: Options, machine: Machine): Promise<void> {
  const hosts = name ? named(name) : HOSTS.filter((host) => host.isInstalled(machine));
  if (hosts.length === 0)
    throw new HookgateError(
      'not_found',
      `Found no agent host. Name one: hookgate connect ${NAMES.join('|')}`,
    );
  const connection = await openConnection(machine);

  const connected: string[] = [];
  await forEachHost(hosts, async (host) => {
    if (options.managed) return printManaged(host, connection);
    carryOut(await host.connect(connection), options);
    if (options.dryRun) return;
    connected.push(host.name);
    await reportConnected(host, connection);
  });
  if (connected.length === 0) return;

  console.log('\nWhile the gateway is stopped, tool calls are refused.');
  if (!isServiceInstalled(machine) && !machine.state.sharedDirectory)
    console.log('To keep it running:  hookgate service install');
  console.log('To prove it works:   hookgate doctor');
  console.log(
    `To undo this:        hookgate ${connected.length > 1 ? 'uninstall' : `disconnect ${connected[0]}`}`,
  );
}

/** Written settings prove nothing while an off switch is on. */
async function reportConnected(host: Host, connection: Connection): Promise<void> {
  const problems = await host.problems(connection);
  for (const { level, problem, fix } of problems)
    console.log(printable(`${level === 'error' ? 'Error' : 'Note'}: ${problem} ${fix}`));
  const isFailing = hasError(problems);
  await reportHosts(connection, 'connect', [
    { name: host.name, status: isFailing ? 'failing' : 'enforcing', problems },
  ]);
  if (isFailing) {
    console.log(`${host.title} is wired to ${connection.url}, but will not work until that is mended.`);
    process.exitCode ??= 1;
  } else console.log(`${host.title} is connected to ${connection.url}. Restart any session that is open.`);
}

/** Only the files' contents go to standard output, so that it can be redirected into one. */
async function printManaged(host: Host, connection: Connection): Promise<void> {
  const { edits, notes } = await host.managed(connection);
  for (const { path, content = '' } of edits) {
    console.error(`${host.title}: ${path}`);
    console.log(content.trimEnd());
  }
  for (const note of notes) console.error(`Note: ${note}`);
}
