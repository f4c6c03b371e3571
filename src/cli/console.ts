import type { Command } from 'commander';
import { RunningGateway } from '../state/running-gateway.js';
import { hubOption, wantsHub } from './hub/option.js';
import { stateOf } from './state-option.js';

const LINKS = '/v1/console/links';

async function gatewayLink(command: Command): Promise<string> {
  const { ownUser } = await import('../support/own-user.js');
  const gateway = new RunningGateway(stateOf(command));
  return gateway.url + (await gateway.request<{ path: string }>('admin', LINKS, { name: ownUser() })).path;
}

async function hubLink(command: Command): Promise<string> {
  const { askHub, findHub } = await import('./hub/access.js');
  const { path } = await askHub<{ path: string }>(command, { path: LINKS, body: {} });
  // Only the code is taken from the reply, so that no answer can send the browser elsewhere.
  return new URL(`/console${new URL(path, 'http://hub').hash}`, findHub(command).url).href;
}

export function register(program: Command): void {
  program
    .command('console')
    .description('open the web console, signed in through a one-time link')
    .option('--no-open', 'only print the link')
    .addOption(hubOption())
    .action(async (options: { open: boolean }, command: Command) => {
      const link = await (wantsHub(command) ? hubLink(command) : gatewayLink(command));
      console.error('This link signs in once, within 5 minutes:');
      console.log(link);
      // A script that reads the link means to use it, and a browser would spend it first.
      if (!options.open || !process.stdout.isTTY) return;
      const { default: open } = await import('open');
      await open(link).catch(() => console.error('No browser could be started. Open the link yourself.'));
    });
}
