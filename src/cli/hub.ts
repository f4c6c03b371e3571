import { Option, type Command } from 'commander';
import { registerAdministration } from './hub-admin.js';
import type { HubFlags } from './hub-serve.js';
import { parsePort } from './serve.js';
import { stateOf } from './state-option.js';

export function register(program: Command): void {
  const hub = program
    .command('hub')
    .description("run a fleet's hub, or administer one")
    .addOption(new Option('--database <url>', 'PostgreSQL, as postgres://…').env('HOOKGATE_DATABASE_URL'))
    .option('--port <n>', 'the port to listen on (default 7718; 0 picks a free one)', parsePort)
    .option('--listen <address>', 'the address to listen on (default 127.0.0.1); others need TLS or a proxy')
    .option('--tls-cert <file>', 'serve HTTPS with this certificate chain, in PEM')
    .option('--tls-key <file>', "the certificate's private key")
    .option('--proxy <url>', 'the https address of the proxy in front that ends TLS')
    .option('--config <file>', 'the configuration (default hub.yaml in the state directory, if there is one)')
    .action(async (flags: HubFlags, command: Command) => {
      const { serveHub } = await import('./hub-serve.js');
      await serveHub(stateOf(command), flags);
    });
  registerAdministration(hub);
}
