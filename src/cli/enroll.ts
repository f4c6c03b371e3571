import { statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { HookgateError } from '../errors.js';
import { ENROLMENT_FILE, readEnrolment } from '../fleet/sidecar/enrolment.js';
import type { Sidecar } from '../fleet/sidecar/index.js';
import { releaseProblem, type FleetStatus } from '../fleet/sidecar/parts.js';
import { printable } from '../support/printable.js';
import { RunningGateway } from '../state/running-gateway.js';
import { lastServeOptions } from '../service/serve-options.js';
import type { StateDirectory } from '../state/directory.js';
import { describeRelease, unshippedWarning } from './fleet-status.js';
import { notAHub } from './hub/access.js';
import { stateOf } from './state-option.js';

/** Longer than the gateway waits for the hub. */
const TIMEOUT_MS = 90_000;

export function register(program: Command): void {
  program
    .command('enroll')
    .description(
      'join a fleet: enforce its policy, and ship the audit to its hub; exits 1 if the policy is not in force',
    )
    .argument('<url>', "the hub's address")
    .argument(
      '[invite]',
      'from `hub invite`. Others can see a command line, so prefer - (standard input) or HOOKGATE_INVITE',
    )
    .action(async (hub: string, given: string | undefined, _options: object, command: Command) => {
      if (hub.startsWith('hookgate_'))
        throw new HookgateError(
          'invalid_request',
          "The hub's address comes first: hookgate enroll URL INVITE",
        );
      const invite = given === '-' ? await text(process.stdin) : (given ?? process.env.HOOKGATE_INVITE);
      if (!invite?.trim())
        throw new HookgateError(
          'invalid_request',
          'Give the invite: in HOOKGATE_INVITE, on standard input with -, or as an argument.',
        );
      await enrol(stateOf(command), { hub, invite });
    });

  program
    .command('unenroll')
    .description('leave the fleet, after shipping what is left; both audits record it')
    .option('--force', 'even if the hub cannot be told')
    .action((options: { force?: boolean }, command: Command) => leave(stateOf(command), options));
}

async function enrol(state: StateDirectory, invitation: { hub: string; invite: string }): Promise<void> {
  const { fleet, isRunning } = await onGateway(state, 'enrol', invitation, (sidecar) =>
    sidecar.enrol(invitation),
  ).catch((error: unknown) => {
    throw error instanceof HookgateError && error.code === 'not_found' ? notAHub(invitation.hub) : error;
  });
  console.log(
    printable(`Enrolled with ${fleet.hub} as machine ${fleet.machineId}, in the ring "${fleet.ring}".`),
  );
  console.log(printable(describeRelease(fleet)));
  if (releaseProblem(fleet)) process.exitCode = 1;
  if (!isRunning) console.log(`The gateway is not running. Start it with: ${state.startCommand()}`);
}

async function leave(state: StateDirectory, options: { force?: boolean }): Promise<void> {
  if (options.force && removeIfDamaged(state)) {
    await withOwnGateway(state, ({ audit }) => audit.event('sidecar.left', { forced: true, damaged: true }));
    return console.log('Removed the damaged enrolment.');
  }
  const { fleet } = await onGateway(state, 'leave', options, (sidecar) => sidecar.leave(options));
  console.log(printable(`Left the fleet of ${fleet.hub}. Its policy no longer applies here.`));
  if (fleet.backlog > 0) console.log(printable(unshippedWarning(fleet)));
}

function removeIfDamaged(state: StateDirectory): boolean {
  try {
    readEnrolment(state);
    return false;
  } catch (error) {
    if (!(error instanceof HookgateError)) return false;
    state.remove(ENROLMENT_FILE);
    return true;
  }
}

/** The gateway does the work, so that it is recorded and takes effect at once. If none runs, one is opened for it. */
async function onGateway(
  state: StateDirectory,
  route: 'enrol' | 'leave',
  body: object,
  act: (sidecar: Sidecar) => Promise<FleetStatus>,
): Promise<{ fleet: FleetStatus; isRunning: boolean }> {
  const running = await runningGateway(state);
  if (!running)
    return { fleet: await withOwnGateway(state, ({ sidecar }) => act(sidecar)), isRunning: false };
  const { fleet } = await running.request<{ fleet: FleetStatus }>(
    'admin',
    `/v1/sidecar/${route}`,
    body,
    TIMEOUT_MS,
  );
  return { fleet, isRunning: true };
}

async function runningGateway(state: StateDirectory): Promise<RunningGateway | undefined> {
  try {
    const gateway = new RunningGateway(state);
    await gateway.request('agent', '/healthz');
    return gateway;
  } catch {
    return undefined;
  }
}

async function withOwnGateway<Result>(
  state: StateDirectory,
  act: (gateway: import('../gateway.js').Gateway) => Promise<Result>,
): Promise<Result> {
  const owner = statSync(state.path, { throwIfNoEntry: false })?.uid;
  if (owner !== undefined && owner !== (process.getuid?.() ?? owner))
    throw new HookgateError(
      'forbidden',
      `${state.path} belongs to another user, who could not read what this would write. Start the gateway first, or run this as that user.`,
    );
  const [{ loadGatewayConfig }, { openGateway }] = await Promise.all([
    import('../config/gateway-config.js'),
    import('../gateway.js'),
  ]);
  const last = lastServeOptions(state);
  const config = loadGatewayConfig(state, last.config);
  // It judges no call, so it needs no plugins, and the command speaks for it.
  const gateway = await openGateway({
    state,
    config: { ...config, policy: last.policy ?? config.policy, plugins: [], logLevel: 'silent' },
  });
  return act(gateway).finally(() => gateway.close());
}
