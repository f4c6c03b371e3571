import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { HookgateError } from '../errors.js';
import type { Machine } from '../hosts/connection.js';
import { publishedAddress, RunningGateway, SHARED_DIRECTORY } from '../state/running-gateway.js';
import { isServiceInstalled } from '../service/index.js';
import { USER_TOKEN_PREFIX } from '../state/user-tokens.js';
import { machineOf } from './machine.js';

export function register(program: Command): void {
  program
    .command('login')
    .description("use the machine's shared gateway, with a token read from standard input")
    .option('--from <dir>', 'where the gateway publishes its address', SHARED_DIRECTORY)
    .action(({ from }: { from: string }, command: Command) => logIn(machineOf(command), resolve(from)));
  program
    .command('logout')
    .description('stop using the shared gateway, and forget the token')
    .action((_options: unknown, command: Command) => {
      const { state } = machineOf(command);
      if (!state.sharedDirectory) return console.log('This account was not logged in.');
      state.logOut();
      console.log('Logged out. Connect each host to a gateway of your own, or run: hookgate uninstall');
    });
}

async function logIn(machine: Machine, directory: string): Promise<void> {
  const { state } = machine;
  if (!state.sharedDirectory && (await hasOwnGateway(machine)))
    throw new HookgateError(
      'conflict',
      'This account has a gateway of its own. Stop it first, with `hookgate service uninstall` if it is a service.',
    );
  const token = await readToken();
  const gateway = new RunningGateway(state, { directory, token });
  const { user } = await gateway.request<{ user: string }>('agent', '/v1/caller');
  state.logIn(directory, token);
  console.log(
    `Logged in to ${gateway.url} as ${user}.\nNext, also for hosts that were connected before: hookgate connect`,
  );
}

async function hasOwnGateway(machine: Machine): Promise<boolean> {
  if (isServiceInstalled(machine)) return true;
  if (!publishedAddress(machine.state)) return false;
  return new RunningGateway(machine.state).probe().then(
    () => true,
    () => false,
  );
}

/** Not an argument, which `ps` would show to every other user. */
async function readToken(): Promise<string> {
  if (process.stdin.isTTY) process.stderr.write('Token: ');
  const lines = createInterface({ input: process.stdin });
  let token = '';
  for await (const line of lines) if ((token = line.trim())) break;
  lines.close();
  if (token.startsWith(USER_TOKEN_PREFIX) && /^\w+$/.test(token)) return token;
  throw new HookgateError(
    'invalid_request',
    `Expected a token that starts with ${USER_TOKEN_PREFIX} on standard input. An administrator makes one with: hookgate tokens issue USER`,
  );
}
