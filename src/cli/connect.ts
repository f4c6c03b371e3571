import { homedir } from 'node:os';
import { Argument, type Command } from 'commander';
import { ownUser } from '../callers.js';
import { openConnection, type Machine } from '../hosts/connection.js';
import { applyEdit, changesFile } from '../hosts/file-edits.js';
import type { Host, Plan } from '../hosts/host.js';
import { HOSTS } from '../hosts/index.js';
import { stateOf } from './state-option.js';

export function register(program: Command): void {
  const hostArgument = () => new Argument('<host>', 'the agent host').choices(HOSTS.map(({ name }) => name));
  const hostNamed = (name: string) => HOSTS.find((host) => host.name === name) as Host;

  program
    .command('connect')
    .description('wire an agent host to the running gateway')
    .addArgument(hostArgument())
    .action((name: string, _options: unknown, command: Command) =>
      connect(hostNamed(name), machineOf(command)),
    );

  program
    .command('disconnect')
    .description("take Hookgate out of an agent host's settings")
    .addArgument(hostArgument())
    .action((name: string, _options: unknown, command: Command) =>
      disconnect(hostNamed(name), machineOf(command)),
    );
}

function machineOf(command: Command): Machine {
  return { state: stateOf(command), user: ownUser(), home: homedir(), env: process.env, cwd: process.cwd() };
}

async function connect(host: Host, machine: Machine): Promise<void> {
  const connection = await openConnection(machine);
  carryOut(await host.connect(connection));
  console.log(`${host.title} is connected to ${connection.url}. Restart any session that is open.`);
  console.log(
    `While the gateway is stopped, its tool calls are refused. To undo this: hookgate disconnect ${host.name}`,
  );
}

async function disconnect(host: Host, machine: Machine): Promise<void> {
  const changed = carryOut(await host.disconnect(machine));
  console.log(changed ? `${host.title} is disconnected.` : `${host.title} was not connected.`);
}

function carryOut({ edits, notes }: Plan): boolean {
  const changes = edits.filter(changesFile);
  for (const edit of changes) {
    applyEdit(edit);
    console.log(`${edit.content === undefined ? 'Removed' : 'Wrote'} ${edit.path}`);
  }
  for (const note of notes) console.log(`Note: ${note}`);
  return changes.length > 0;
}
