import { once } from 'node:events';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { InvalidArgumentError, type Command } from 'commander';
import { HookgateError, messageOf } from '../errors.js';
import { printable } from '../support/printable.js';
import type { StateDirectory } from '../state/directory.js';
import { publishAddress, withdrawAddress } from '../state/running-gateway.js';
import {
  lastServeOptions,
  rememberServeOptions,
  serveArguments,
  type ServeOptions,
} from '../service/serve-options.js';
import { unshippedWarning } from './fleet-status.js';
import { stateOf } from './state-option.js';

export function register(program: Command): void {
  program
    .command('serve')
    .description('run the gateway; without options, as it was last started')
    .option('--port <n>', 'the port to listen on (default 7717; 0 picks a free one)', parsePort)
    .option('--listen <address>', 'the address to listen on (default 127.0.0.1)')
    .option(
      '--config <file>',
      'the configuration (default hookgate.yaml in the state directory, if there is one)',
    )
    .option('--policy <dir>', "your organisation's policy: a directory, or a bundle from `policy build`")
    .option('--publish <dir>', 'where other users of this machine find its address')
    .option('--fresh', 'do not repeat the options of the last start')
    .action(({ fresh, ...given }: ServeOptions & { fresh?: boolean }, command: Command) => {
      const state = stateOf(command);
      state.requireOwnGateway();
      return serve(state, fresh || Object.keys(given).length > 0 ? given : repeatedOptions(state));
    });
}

/** Refusals name the bare command, so it has to bring back the same policy, on the port that the hooks know. */
function repeatedOptions(state: StateDirectory): ServeOptions {
  const options = lastServeOptions(state);
  const words = serveArguments(options);
  if (words.length > 0)
    console.error(`Starting as last time, with ${words.join(' ')}. To drop that, add --fresh.`);
  return options;
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('A port is a number from 0 to 65535.');
  return Number(text);
}

async function serve(state: StateDirectory, options: ServeOptions): Promise<void> {
  const [{ loadGatewayConfig }, { openGateway }] = await Promise.all([
    import('../config/gateway-config.js'),
    import('../gateway.js'),
  ]);
  const config = loadGatewayConfig(state, options.config);
  if (options.policy !== undefined) config.policy = resolve(options.policy);
  // What a plugin throws outside its callbacks must not take every agent on the machine down with it.
  let report = (error: unknown) => console.error(error);
  process.on('uncaughtException', (error) => report(error));
  process.on('unhandledRejection', (error) => report(error));
  // Nor must a log that cannot be written, as on a full disk, or a file that reaches `ulimit -f`.
  process.stderr.on('error', () => {});
  process.on('SIGXFSZ', () => {});
  // Express loads while the audit's thread starts.
  const [gateway, { createApp }, { listen }] = await Promise.all([
    openGateway({ state, config, invitation: invitationOf(process.env) }),
    import('../server/app.js'),
    import('../server/listen.js'),
  ]);
  report = (error) =>
    gateway.log.error({ problem: messageOf(error), stack: (error as Error | null)?.stack }, 'uncaught error');
  const stopSignal = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));

  try {
    const server = await listen(
      createApp(gateway),
      options.listen ?? config.listen,
      options.port ?? config.port,
    );
    rememberServeOptions(state, {
      ...options,
      port: (options.port ?? config.port) === 0 ? Number(new URL(server.url).port) : options.port,
    });
    publishAddress(state, server.url, options.publish);
    console.log(welcome(server.url, state));
    // With much memory to spare, V8 lets garbage grow to four times the live heap before it collects.
    setFlagsFromString('--heap-growing-percent=50');

    await stopSignal;
    gateway.log.info('stopping');
    try {
      withdrawAddress(state, options.publish);
    } finally {
      gateway.approvals.stopWaiting();
      await server.close();
    }
  } finally {
    await gateway.close();
  }
  const fleet = gateway.sidecar.status();
  const isBehind = fleet !== undefined && fleet.backlog > 0;
  if (isBehind)
    console.error(
      printable(`${unshippedWarning(fleet)} They are in ${state.path}, and go after the next start.`),
    );
  // A plugin may have left a timer or a socket open. A short-lived machine has no next start.
  process.exit(isBehind && fleet.shortLived ? 1 : 0);
}

function invitationOf({ HOOKGATE_HUB_URL: hub, HOOKGATE_INVITE: invite }: NodeJS.ProcessEnv) {
  if (invite === undefined) return undefined;
  // A secret that a CI job was not given is an empty variable, and must not mean a job without the fleet's policy.
  if (!invite.trim())
    throw new HookgateError('invalid_config', 'HOOKGATE_INVITE is empty. Put an invite in it, or unset it.');
  if (!hub)
    throw new HookgateError('invalid_config', "HOOKGATE_INVITE needs the hub's address in HOOKGATE_HUB_URL.");
  return { hub, invite };
}

function welcome(url: string, state: StateDirectory): string {
  return `Hookgate is listening on ${url}
State: ${state.path}

Next, in another terminal:
  hookgate check 'git reset --hard'   see a verdict
  hookgate connect claude-code        guard an agent
  hookgate audit list                 see what it did
  hookgate console                    watch and approve in a browser`;
}
