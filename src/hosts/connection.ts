import { RunningGateway } from '../state/running-gateway.js';
import type { StateDirectory } from '../state/directory.js';

export const USER_HEADER = 'x-hookgate-user';
export const HOME_HEADER = 'x-hookgate-home';

/** A host waits longer than our client, so that it is always our client that gives up, and refuses. */
export { CLIENT_DEADLINE_SECONDS } from '../client/transport.js';
export const HOST_DEADLINE_SECONDS = 60;

/** What the model reads when the gateway gives no usable answer. */
export const gatewayUnavailable = ({ state, home }: Machine) =>
  `Hookgate refused this call: its gateway did not answer. Tell the user to start it with: ${state.startCommand(home)}`;

export const resultUnchecked = ({ state, home }: Machine) =>
  `The tool ran, but its result is withheld: the Hookgate gateway did not answer. Tell the user to start it with: ${state.startCommand(home)}`;

/** The account whose host is being wired. */
export interface Machine {
  state: StateDirectory;
  user: string;
  home: string;
  env: NodeJS.ProcessEnv;
  /** Where the command was started. Only `doctor` uses it, to look at the project's own settings. */
  cwd: string;
  /** Where the machine's own `/etc` is looked for. */
  systemRoot?: string;
}

export interface Connection extends Machine {
  /** A gateway that has answered a probe. */
  url: string;
  /** The organisation's explicit list, for a host that cannot scrub the environment of each command. */
  withheldVariables: string[];
}

export function connectionHeaders({ state, user, home }: Machine): Record<string, string> {
  return {
    authorization: `Bearer ${state.token('agent')}`,
    // Encoded, because a header holds only ASCII and hosts expand `$NAME` in it.
    [USER_HEADER]: encodeURIComponent(user),
    [HOME_HEADER]: encodeURIComponent(home),
  };
}

/** Proves that the gateway gives verdicts, and learns from it what a host's settings need to say. */
export async function openConnection(machine: Machine): Promise<Connection> {
  const gateway = new RunningGateway(machine.state);
  await gateway.probe();
  // With no credential named in the request, only those on the explicit list come back.
  const { output } = await gateway.request<{ output: { env: Record<string, string | null> } }>(
    'agent',
    '/v1/hooks/shell.env',
    {
      input: { taskId: 'hookgate-connect', shell: 'sh', command: 'true' },
      output: { env: { PATH: '' } },
      context: { host: 'hookgate' },
    },
  );
  const withheldVariables = Object.keys(output.env).filter(
    (name) => output.env[name] === null && /^[A-Za-z_]\w*$/.test(name),
  );
  return { ...machine, url: gateway.url, withheldVariables: withheldVariables.toSorted() };
}
