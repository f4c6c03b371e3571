import type { Command } from 'commander';
import { HookgateError } from '../../errors.js';
import { registerAdministration } from './admin.js';
import { databaseOption } from './option.js';
import type { HubFlags } from './serve.js';
import { parsePort } from '../serve.js';
import { stateOf } from '../state-option.js';

export function register(program: Command): void {
  const hub = program
    .command('hub')
    .description("run a fleet's hub, or administer one")
    .addOption(databaseOption())
    .option('--port <n>', 'the port to listen on (default 7718; 0 picks a free one)', parsePort)
    .option('--listen <address>', 'the address to listen on (default 127.0.0.1); others need TLS or a proxy')
    .option('--tls-cert <file>', 'serve HTTPS with this certificate chain, in PEM')
    .option('--tls-key <file>', "the certificate's private key")
    .option('--proxy <url>', 'the https address of the proxy in front that ends TLS')
    .option('--config <file>', 'the configuration (default hub.yaml in the state directory, if there is one)')
    .action(async (flags: HubFlags, command: Command) => {
      const [unknown] = command.args;
      if (unknown !== undefined)
        throw new HookgateError(
          'invalid_request',
          unknown.includes('://')
            ? 'Give the database as --database URL.'
            : `There is no command "hub ${unknown}". There are: ${hub.commands.map((each) => each.name()).join(', ')}.`,
        );
      const { serveHub } = await import('./serve.js');
      await serveHub(stateOf(command), flags);
    });
  registerAdministration(hub);
  // After the subcommands, which would inherit it.
  hub.allowExcessArguments();
}
