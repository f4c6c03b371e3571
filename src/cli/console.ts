import type { Command } from 'commander';
import { RunningGateway } from '../running-gateway.js';
import { stateOf } from './state-option.js';

export function register(program: Command): void {
  program
    .command('console')
    .description('open the web console, signed in through a one-time link')
    .option('--no-open', 'only print the link')
    .action(async (options: { open: boolean }, command: Command) => {
      const { ownUser } = await import('../own-user.js');
      const gateway = new RunningGateway(stateOf(command));
      const { path } = await gateway.request<{ path: string }>('admin', '/v1/console/links', {
        name: ownUser(),
      });
      console.error('This link signs in once, within 5 minutes:');
      console.log(gateway.url + path);
      // A script that reads the link means to use it, and a browser would spend it first.
      if (!options.open || !process.stdout.isTTY) return;
      const { default: open } = await import('open');
      await open(gateway.url + path).catch(() =>
        console.error('No browser could be started. Open the link yourself.'),
      );
    });
}
